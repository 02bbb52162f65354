"""Simulated ears with every disease, fault and slice thickness. They are kept in the work folder once made.

Each drawn anatomy serves four ears, which differ in condition, tissues and scanner.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scan_faults import FAULTS

from temporalbone.imaging.geometry import Volume, rotation
from temporalbone.imaging.masks import voxels_mm
from temporalbone.simulation import codes, phantom, tissue, variation, whole_ear
from temporalbone.simulation.library import Library
from temporalbone.simulation.scanner import Scanner
from temporalbone.simulation.variation import cells, labyrinth, middle_ear, nerves, vessels
from temporalbone.structures import INNER_EAR, SIDES
from temporalbone.training.bundled import VALIDATION_EARS, training_variants

NORMAL = "normal"
WET = "wet ear"
ARTEFACTS = "streaks and cupping"
DISEASES = {
    "ossification": labyrinth.with_ossification,
    "short cochlea": labyrinth.with_short_cochlea,
    "cystic cochlea": labyrinth.with_cystic_cochlea,
    "absent canals": labyrinth.without_canals,
    "open superior canal": labyrinth.with_open_superior_canal,
    "electrode": labyrinth.with_electrode,
    "prosthesis": middle_ear.with_prosthesis,
    "displaced nerve": nerves.with_displaced_nerve,
    "fluid tract": nerves.with_fluid_tract,
    "absent ossicles": middle_ear.without_ossicles,
    "eroded ossicles": middle_ear.with_erosion,
    "absent carotid": vessels.without_carotid,
    "drilled mastoid": cells.with_drilled_mastoid,
    "large aqueduct": labyrinth.with_large_aqueduct,
}
FINE = [(0.25, 0.25), (0.3, 0.6), (0.45, 0.625)]
COARSE = [(0.5, 1.0), (0.7, 1.5), (0.7, 2.5)]
"""Pixel size and slice thickness, in mm."""

_EARS_AN_ANATOMY = 4
_AROUND_THE_ROOF = whole_ear.GRID.box_around([(-9, -7, 3), (6, 9, 14)])
_METAL_HU = (6000, 20000)
"""From titanium to platinum."""


def _conditions() -> list[str]:
    """One round of them. A quarter are normal."""
    abnormal = [*DISEASES, WET, *FAULTS, ARTEFACTS, "displaced nerve", "ossification"]
    return [each for n in range(0, len(abnormal), 3) for each in (NORMAL, *abnormal[n : n + 3])]


CONDITIONS = _conditions()


@dataclass(frozen=True, eq=False)
class AbnormalEar:
    number: int
    condition: str
    protocol: tuple[float, float]
    scan: Volume
    truth: Volume
    roof_hu: Volume
    """The true values around the top of the superior canal."""
    changed_mm: np.ndarray
    """In the atlas frame, the voxels of the labyrinth that the disease took or added."""
    cavity_filled: float
    """The share of the middle ear that is not air."""


def abnormal_ears(work: Path, numbers: range, held_out: bool = True) -> Iterator[AbnormalEar]:
    """Held-out ears come from the subjects that training sets aside. The others are for choosing thresholds."""
    folder = work / ("abnormal" if held_out else "abnormal-development")
    folder.mkdir(exist_ok=True)
    for number in numbers:
        turn, place = divmod(number, len(CONDITIONS))
        condition = CONDITIONS[place]
        protocols = COARSE if condition not in FAULTS and (turn + place // 4) % 4 == 3 else FINE
        protocol = protocols[(turn + place) % 3]
        path = folder / f"{number}.npz"
        if not path.exists():
            np.savez_compressed(path, **_simulated(work, number, held_out, condition, protocol))
        with np.load(path) as data:
            scan, truth = Volume(data["scan"], data["scan_grid"]), Volume(data["truth"], data["truth_grid"])
            roof_hu = truth.crop(_AROUND_THE_ROOF).having(data["roof"])
            yield AbnormalEar(number, condition, protocol, scan, truth, roof_hu, data["changed"], float(data["filled"]))


@cache
def _library(work: Path) -> Library:
    return Library.load(work / "library.npz")


@lru_cache(1)
def _anatomy(work: Path, number: int, held_out: bool) -> phantom.Phantom:
    library = _library(work)
    rng = np.random.default_rng([3, held_out, number])
    variants = [v for v in library.variants if v.donor in VALIDATION_EARS] if held_out else training_variants(library)
    drawn = phantom.draw(library, variants[rng.integers(len(variants))], whole_ear.GRID, rng, 0.7)
    return variation.vary(drawn, rng, disease=False)


def _simulated(work: Path, number: int, held_out: bool, condition: str, protocol: tuple[float, float]) -> dict:
    rng = np.random.default_rng([4, held_out, number])
    normal = _anatomy(work, number // _EARS_AN_ANATOMY, held_out)
    drawn = DISEASES[condition](normal, rng) if condition in DISEASES else normal
    hu = tissue.paint_randomly(drawn, rng, disease=False)
    hu = hu.masked_fill(drawn.made_of(codes.IMPLANT), float(np.exp(rng.uniform(*np.log(_METAL_HU)))))
    if condition == WET:
        hu = hu.clamp(min=30)
    scanner = replace(Scanner.of(*protocol, rng), axes=rotation(rng.normal(0, (10, 5, 8))))
    made = whole_ear.scan_of(drawn, hu, scanner, SIDES[rng.integers(2)], rng, condition == ARTEFACTS)
    scan = made.scan
    if condition in FAULTS:
        scan = scan.having(FAULTS[condition](scan, made.truth, rng).round().astype(np.int16))
    changed = Volume((drawn.mask(INNER_EAR) ^ normal.mask(INNER_EAR)).numpy(), drawn.grid.index_to_mm)
    return {
        "scan": scan.array,
        "scan_grid": scan.index_to_mm,
        "truth": made.truth.array,
        "truth_grid": made.truth.index_to_mm,
        "roof": hu[_AROUND_THE_ROOF].round().numpy().astype(np.int16),
        "changed": voxels_mm(changed).astype(np.float32),
        "filled": (hu[drawn.made_of(codes.CAVITY) & (drawn.labels == 0)] > -400).float().mean().item(),
    }
