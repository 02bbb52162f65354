"""Simulated ears on fine slices: a third healthy, a third with lesions like training's, and a third with other kinds.

Each drawn anatomy serves six ears, which differ in tissues, lesion and scanner. They are kept once made.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from abnormal_ears import FINE
from imitated_diseases import NAMED, UNSEEN

from temporalbone.imaging.geometry import Volume, apply, rotation
from temporalbone.imaging.masks import voxels_mm
from temporalbone.imaging.tubes import outside_balls_mm
from temporalbone.simulation import codes, healthy_ears, lesions, phantom, variation, whole_ear
from temporalbone.simulation.lesions.canvas import Canvas
from temporalbone.simulation.library import Library
from temporalbone.simulation.scanner import Scanner
from temporalbone.simulation.variation import cells
from temporalbone.structures import INNER_EAR, SIDES
from temporalbone.training.bundled import VALIDATION_EARS, training_variants

HEALTHY = "healthy"
RANDOM = "random lesion"

_EARS_AN_ANATOMY = 6
_CHANGED_HU = 300
_ROOF_MM = 1.0


@dataclass(frozen=True, eq=False)
class DiseasedEar:
    condition: str
    scan: Volume
    truth: Volume
    lesion_mm: np.ndarray
    """The voxels whose values the lesion changed, in patient space."""

    @property
    def lesion_mm3(self) -> float:
        return len(self.lesion_mm) * healthy_ears.GRID.voxel_mm3


def condition_of(number: int) -> str:
    anatomy, place = divmod(number, _EARS_AN_ANATOMY)
    unseen = list(UNSEEN)[(2 * anatomy + place // 3) % len(UNSEEN)]
    return (HEALTHY, list(NAMED)[anatomy % len(NAMED)], unseen, HEALTHY, RANDOM, unseen)[place]


def diseased_ear(work: Path, number: int, held_out: bool = True) -> DiseasedEar:
    """Held-out ears come from the subjects that training sets aside. The others are for choosing thresholds."""
    path = work / ("diseased" if held_out else "diseased-development") / f"{number}.npz"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **_simulated(work, number, held_out))
    with np.load(path) as data:
        scan, truth = Volume(data["scan"], data["scan_grid"]), Volume(data["truth"], data["truth_grid"])
        return DiseasedEar(condition_of(number), scan, truth, data["lesion"])


@cache
def _library(work: Path) -> Library:
    return Library.load(work / "library.npz")


@lru_cache(1)
def _anatomy(work: Path, number: int, held_out: bool) -> phantom.Phantom:
    """The source ears' superior canals often lack a roof, so one is added, but for where the dura lies."""
    library = _library(work)
    rng = np.random.default_rng([6, held_out, number])
    variants = [v for v in library.variants if v.donor in VALIDATION_EARS] if held_out else training_variants(library)
    drawn = phantom.draw(library, variants[rng.integers(len(variants))], healthy_ears.GRID, rng, 0.7)
    edits = [edit for edit in variation.NORMAL + variation.LOOKALIKES if edit.change is not cells.with_solid_mastoid]
    drawn = variation.edited(drawn, edits, rng)
    top_mm = voxels_mm(Volume(drawn.mask(INNER_EAR).numpy(), drawn.grid.index_to_mm))
    top_mm = top_mm[top_mm[:, 2] > top_mm[:, 2].max() - 3]
    roof = torch.from_numpy(outside_balls_mm(drawn.grid, np.c_[top_mm, np.full(len(top_mm), _ROOF_MM)]) < 0)
    return drawn.with_tissue(roof, codes.BONE)


@lru_cache(1)
def _healthy(work: Path, number: int, held_out: bool) -> healthy_ears.HealthyEar:
    """Each anatomy is given tissues twice."""
    return healthy_ears.simulated(_anatomy(work, number // 2, held_out), np.random.default_rng([7, held_out, number]))


def _simulated(work: Path, number: int, held_out: bool) -> dict:
    rng = np.random.default_rng([8, held_out, number])
    ear = _healthy(work, 2 * number // _EARS_AN_ANATOMY, held_out)
    hu, air, labels = (torch.from_numpy(each.array) for each in (ear.hu, ear.air, ear.labels))
    canvas = Canvas(healthy_ears.GRID, hu, air / healthy_ears.WHOLE_SHARE, labels, 0.0, rng)
    if paint := (NAMED | UNSEEN | {RANDOM: lesions.paint_a_lesion}).get(condition_of(number)):
        paint(canvas)
    scanner = replace(Scanner.of(*FINE[rng.integers(len(FINE))], rng), axes=rotation(rng.normal(0, (10, 5, 8))))
    drawn = replace(_anatomy(work, number // _EARS_AN_ANATOMY, held_out), labels=canvas.labels)
    made = whole_ear.scan_of(drawn, canvas.hu, scanner, SIDES[rng.integers(2)], rng)
    changed = ear.hu.having(((canvas.hu - hu).abs() > _CHANGED_HU).numpy())
    return {
        "scan": made.scan.array,
        "scan_grid": made.scan.index_to_mm,
        "truth": made.truth.array,
        "truth_grid": made.truth.index_to_mm,
        "lesion": apply(made.truth.index_to_mm @ healthy_ears.GRID.mm_to_index, voxels_mm(changed)).astype(np.float32),
    }
