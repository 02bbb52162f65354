"""Run this folder's tests. `./try.sh desktop` gives it to Slicer."""

import sys
from pathlib import Path

import pytest

if __name__ == "__main__":
    here = str(Path(__file__).parent)
    # With nothing captured, a traceback reaches Slicer's log, as a user's would.
    plain = ["-s", "-p", "no:logging", "-p", "no:faulthandler", "-p", "no:cacheprovider", "-p", "no:warnings"]
    apart = ["--confcutdir", here, "-o", "addopts=--import-mode=importlib", "-o", "pythonpath="]
    sys.exit(pytest.main([here, "-v", "--tb=short", *plain, *apart, *sys.argv[1:]]))
