"""Settings for a process that the software has to itself. They must be made before numpy and torch are imported."""

import atexit
import gc
import os


def tune_process() -> None:
    # Huge pages, where Linux offers them, spare a page fault for every 4 kB of every large tensor.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # numpy's matrices are small here, and its idle threads would spin on the cores that torch and the other ear need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing torch makes a million objects, which the collector would go through again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # And several times more as the process ends.
