"""The child process that Slicer starts: `PythonSlicer worker.py TASK_FOLDER PRIVATE_PACKAGES`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:1] = [str(Path(__file__).resolve().parents[1]), sys.argv[2]]

    from temporalbone.tasks import serve

    sys.exit(serve(Path(sys.argv[1])))
