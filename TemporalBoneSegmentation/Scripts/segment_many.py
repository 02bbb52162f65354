"""Segment many scans with Slicer's Python, and exit with a true status.

Slicer --no-splash --no-main-window --python-script segment_many.py INPUT... -o DIR

Each scan gets a folder and a row in DIR/summary.csv, as with `temporalbone batch`. Run it again to resume.
"""

import argparse
import sys
from pathlib import Path

import slicer


def main(arguments: list[str]) -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from temporalbone.errors import explain
    from temporalbone.options import Options
    from TemporalBoneSegmentationLib import dependencies
    from TemporalBoneSegmentationLib.logic.segmentation import TemporalBoneSegmentationLogic

    parser = argparse.ArgumentParser(prog="segment_many.py", description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--side", default="both", choices=("both", "left", "right"))
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda", "mps"))
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument("--install", action="store_true", help="download and install any missing packages")
    given = parser.parse_args(arguments)
    try:
        dependencies.ensure(lambda question: given.install)
        options = Options(side=given.side, model=given.model, device=given.device)
        task = TemporalBoneSegmentationLogic().start_batch(given.inputs, given.output, options, given.overwrite)
        task.on_progress = lambda stage, share: print(stage, flush=True)
        failed = task.wait()
    except Exception as error:
        print(explain(error), file=sys.stderr)
        return 1
    if failed:
        print(f"Cases that failed: {failed}. summary.csv gives the reasons.", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    status = 1
    try:
        status = main(sys.argv[1:])
    except SystemExit as wrong_usage:
        status = int(wrong_usage.code or 0)
    finally:  # Slicer would stay open otherwise, even after an exception.
        slicer.util.exit(status)
