"""pip, in a process that Slicer can end: `PythonSlicer installer.py MAILBOX`. Its one task holds pip's arguments."""

import contextlib
import io
import runpy
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from temporalbone.errors import UserError
from temporalbone.worker.serving import say, serve
from TemporalBoneSegmentationLib.install.packages import RunPip, failure_of

_STAGES = {"Collecting": 0.2, "Downloading": 0.4, "Processing": 0.4, "Installing": 0.8}
"""The words that begin pip's lines, and how far along the progress bar each is."""


class _Transcript(io.StringIO):
    """Keeps what pip prints, and passes its stages on."""

    def write(self, text: str) -> int:
        words = text.split()
        if words and words[0] in _STAGES:
            with contextlib.redirect_stdout(sys.__stdout__):
                stage = "Installing the packages" if words[0] == "Installing" else f"Getting {Path(words[1]).name}"
                say(stage=stage, share=_STAGES[words[0]])
        return super().write(text)


def run_pip(request: RunPip, folder: Path) -> None:
    sys.argv = ["pip", *request.arguments]
    tempfile.tempdir = str(request.temporary_folder)
    transcript = _Transcript()
    try:
        with contextlib.redirect_stdout(transcript), contextlib.redirect_stderr(transcript):
            runpy.run_module("pip", run_name="__main__")
    except SystemExit as end:
        if end.code:
            raise UserError(failure_of(transcript.getvalue())) from None


if __name__ == "__main__":
    serve(Path(sys.argv[1]), run_pip)
