"""The child process that Slicer starts: `PythonSlicer worker.py MAILBOX PRIVATE_PACKAGES`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:1] = [str(Path(__file__).resolve().parents[1]), sys.argv[2]]

    from temporalbone.serving import serve
    from temporalbone.tasks import run

    serve(Path(sys.argv[1]), run)
