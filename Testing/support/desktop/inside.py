"""What `launch` gives Slicer to run. It starts the script once the window is up, and quits with its status."""

import json
import os
import runpy
import sys
import traceback
from pathlib import Path

import qt
import slicer

JOB = json.loads(os.environ["DESKTOP_JOB"])
sys.path += [str(Path(__file__).resolve().parents[2]), JOB["site"], str(Path(JOB["script"]).parent)]


def run():
    from support.desktop.launch import ENDED

    status = 1
    try:
        sys.argv = [JOB["script"], *JOB["arguments"]]
        runpy.run_path(JOB["script"], run_name="__main__")
        status = 0
    except SystemExit as end:
        status = int(end.code or 0)
    except BaseException:
        traceback.print_exc()
    print(ENDED, flush=True)
    slicer.util.exit(status)


qt.QTimer.singleShot(0, run)
