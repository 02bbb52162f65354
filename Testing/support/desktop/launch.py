"""Run a script in the Slicer that SLICER names, with the extension loaded and default settings.

usage: SLICER=/path/to/Slicer python Testing/support/desktop/launch.py SCRIPT [ARGUMENTS]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
ENDED = "The script has ended."


def main(script, *arguments):
    if not os.environ.get("SLICER"):
        sys.exit("Set SLICER to the path of Slicer's launcher.")
    with tempfile.TemporaryDirectory() as folder:
        # Slicer's own packages stay as they are.
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", folder, "pytest"], check=True)
        job = {"script": str(Path(script).resolve()), "arguments": arguments, "python": sys.executable, "site": folder}
        modules = [ROOT / "TemporalBoneSegmentation", *filter(None, [os.environ.get("SLICER_PYTORCH")])]
        command = [os.environ["SLICER"], "--no-splash", "--disable-settings", "--ignore-slicerrc"]
        command += ["--python-script", Path(__file__).with_name("inside.py"), "--additional-module-paths", *modules]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        environment["DESKTOP_JOB"] = json.dumps(job)
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ) as application:
            lines = []
            for line in application.stdout:
                print(line, end="", flush=True)
                lines.append(line)
    _, ended, while_quitting = "".join(lines).partition(ENDED)
    return application.returncode or int(not ended or "Traceback" in while_quitting)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
