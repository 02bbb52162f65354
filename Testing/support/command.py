import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "temporalbone"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "TemporalBoneSegmentation"), "COLUMNS": "200"}


def temporalbone(*arguments, environment=None, **options):
    command, environment = [*COMMAND, *map(str, arguments)], ENVIRONMENT | (environment or {})
    return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", **options)


def assert_refused(done, cause):
    assert done.returncode == 1, done.stderr
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
