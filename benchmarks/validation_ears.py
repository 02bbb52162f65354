"""Scans simulated from the subjects that training sets aside. They are kept in the work folder once made."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from temporalbone.imaging.geometry import Volume, rotation
from temporalbone.scans.scan import Scan
from temporalbone.simulation import phantom, tissue, variation, whole_ear
from temporalbone.simulation.library import Library
from temporalbone.simulation.scanner import Scanner
from temporalbone.structures import SIDES
from temporalbone.training.bundled import VALIDATION_EARS

Protocol = tuple[float, float]
"""Pixel size and slice thickness, in mm."""


def validation_scans(
    work: Path, protocols: list[Protocol], ears: range
) -> Iterator[tuple[int, Protocol, Scan, Volume]]:
    """Each ear under each protocol, with its truth."""
    folder, library = work / "validation", None
    folder.mkdir(exist_ok=True)
    for ear in ears:
        paths = {p: folder / f"normal-{ear}-{p[0]}-{p[1]}.npz" for p in protocols}
        if missing := {protocol: path for protocol, path in paths.items() if not path.exists()}:
            library = library or Library.load(work / "library.npz")
            _simulate(library, ear, missing)
        for protocol, path in paths.items():
            with np.load(path) as data:
                scan, truth = Volume(data["scan"], data["scan_grid"]), Volume(data["truth"], data["truth_grid"])
            yield ear, protocol, Scan(scan), truth


def _simulate(library: Library, ear: int, paths: dict[Protocol, Path]) -> None:
    donor, host = VALIDATION_EARS[(ear + ear // 4) % 2], sorted(library.ears)[ear % 4]
    variant = next(v for v in library.variants if (v.ear, v.donor) == (host, donor))
    rng = np.random.default_rng([1, ear, 0])
    drawn = variation.vary(phantom.draw(library, variant, whole_ear.GRID, rng, 0.7), rng, disease=False)
    hu = tissue.paint_randomly(drawn, rng, disease=False)
    for protocol, path in paths.items():
        rng = np.random.default_rng([2, ear, 0, *(round(100 * size) for size in protocol)])
        scanner = replace(Scanner.of(*protocol, rng), axes=rotation(rng.normal(0, (10, 5, 8))))
        made = whole_ear.scan_of(drawn, hu, scanner, SIDES[ear // 2 % 2], rng)
        scan, truth = made.scan, made.truth
        np.savez_compressed(
            path, scan=scan.array, scan_grid=scan.index_to_mm, truth=truth.array, truth_grid=truth.index_to_mm
        )
