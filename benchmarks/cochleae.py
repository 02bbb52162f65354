"""Cochlear sizes of the 73 labyrinths, and of one scan's result beside those of its truth.

usage: python benchmarks/cochleae.py WORK [SCAN TRUTH]
"""

import sys
from pathlib import Path

import numpy as np

from temporalbone.atlas.atlas import Atlas
from temporalbone.findings.assembly import assemble
from temporalbone.findings.cochlea import Cochlea
from temporalbone.findings.view import EarView
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.masks import surface_mm
from temporalbone.pipeline import Segmenter
from temporalbone.scans.reading import read_scan
from temporalbone.simulation.library import Library


def main(work: str, scan: str = "", truth: str = "") -> None:
    atlas, sizes = Atlas.shipped(), []
    for name, donor in Library.load(Path(work, "library.npz")).donors.items():
        if name.startswith("labyrinth"):
            cochlea = Cochlea.fitted(surface_mm(donor.having(donor.array > 0)), atlas)
            sizes.append(
                [np.linalg.norm(np.subtract(*line)) for line in (cochlea.a_mm(), cochlea.b_mm(), cochlea.h_mm())]
            )
    for letter, values in zip("ABH", np.transpose(sizes), strict=True):
        print(f"{letter}: {values.mean():.2f} ± {values.std(ddof=1):.2f} mm, n = {len(values)}")
    if scan:
        (ear,) = Segmenter().segment(Path(scan)).ears.values()
        view = EarView(
            scan=read_scan(Path(scan)),
            calibration=ear.calibration,
            voxel_mm=ear.voxel_mm,
            atlas=atlas,
            pose=ear.pose,
            labels=read_volume(Path(truth)),
            sought=frozenset(),
            unsure=frozenset(),
        )
        true = assemble(view, []).measurements
        for name, found in ear.measurements.items():
            print(f"{name}: {found.value_mm} from the result, {true[name].value_mm} from the truth")


if __name__ == "__main__":
    main(*sys.argv[1:])
