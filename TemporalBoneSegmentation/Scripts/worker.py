"""The child process that Slicer starts: `PythonSlicer worker.py MAILBOX PRIVATE_PACKAGES`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:1] = [str(Path(__file__).resolve().parents[1]), sys.argv[2]]
    from temporalbone.worker import requests  # noqa: F401  # It defines the kinds of request.
    from temporalbone.worker.serving import Request, say, serve

    def run(request: Request, folder: Path) -> object:
        """torch is imported only now, when the process has given its ID and a failure can be reported."""
        say(stage="Starting", share=0.0)
        from temporalbone.worker import tasks

        return tasks.run(request, folder)

    serve(Path(sys.argv[1]), run)
