"""Download every package, for a computer with no network: `PythonSlicer gather_wheels.py FOLDER [PIP OPTIONS]`.

Run it with the same release of Slicer, on the same kind of system. Then choose the folder under Advanced.
"""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from TemporalBoneSegmentationLib.install import packages

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    wanted = packages.wanted(torch=None, intel_mac=packages.is_intel_mac())
    sys.exit(
        subprocess.call([sys.executable, "-m", "pip", "download", "-d", *sys.argv[1:], *packages.ONLY_WHEELS, *wanted])
    )
