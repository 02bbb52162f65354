"""The bundled model's networks, the windows that each learns from, and the rounds in which they were trained."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..imaging.geometry import Volume
from ..network.architecture import Architecture, Level
from ..network.inputs import atlas_prior
from ..network.spec import ModelSpec, Normalisation, Pass, Windows
from ..simulation.library import Library, Variant
from ..structures import (
    BY_NAME,
    CAROTID,
    CHORDA_TYMPANI,
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    MALLEUS,
    PLANNING_STRUCTURES,
    SIGMOID_SINUS,
    STAPES,
    STRUCTURES,
    VESTIBULAR_AQUEDUCT,
    Structure,
)
from ..support import first_release
from .batches import Batches
from .patches import PatchSource, Placement
from .real_patches import RealPatches
from .schedule import Schedule
from .simulated_patches import SimulatedPatches

VALIDATION_EARS = ("RT153", "LT169")
VALIDATION_CASES = ("F09-right", "F10-left")


def _labels(*structures: Structure) -> tuple[int, ...]:
    return tuple(structure.label for structure in structures)


_FINE_CLASSES = (FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS, INTERNAL_AUDITORY_CANAL, CHORDA_TYMPANI, VESTIBULAR_AQUEDUCT)
_WIDE_CLASSES = (SIGMOID_SINUS, CAROTID, INTERNAL_AUDITORY_CANAL, EAR_CANAL, JUGULAR_BULB, DURA)

FINE = Pass(
    name="fine",
    labels=_labels(*_FINE_CLASSES),
    spacing_mm=0.2,
    low_mm=(-13.5, -11.5, -19.0),
    high_mm=(20.0, 13.5, 11.0),
    architecture=Architecture(
        classes=8,
        levels=(Level(16, 2, 16, 16), Level(32, 4, 16, 16), Level(48, 4, 16, 16)),
        dropout=0.01,
        atlas_channels=9,
        mixing_channels=32,
        learned_detail=True,
    ),
    windows=Windows(size=160, overlap=12),
    atlas_labels=_labels(*_FINE_CLASSES, STAPES, CAROTID),
    atlas_blur_mm=0.7,
)
WIDE = Pass(
    name="wide",
    labels=_labels(*_WIDE_CLASSES),
    spacing_mm=0.5,
    low_mm=(-33.0, -26.0, -31.0),
    high_mm=(27.0, 42.0, 21.0),
    architecture=Architecture(
        classes=7,
        levels=(Level(16, 1, 16, 16), Level(32, 4, 16, 16), Level(48, 4, 16, 16)),
        dropout=0.02,
        atlas_channels=8,
        mixing_channels=24,
        learned_detail=True,
    ),
    windows=Windows(size=176, overlap=12),
    atlas_labels=_labels(*_WIDE_CLASSES, FACIAL_NERVE, INNER_EAR),
    atlas_blur_mm=1.8,
)
OVAL_WINDOW = Pass(
    name="stapes",
    labels=_labels(STAPES),
    spacing_mm=0.125,
    low_mm=(-6.5, -4.5, -5.5),
    high_mm=(1.5, 3.5, 1.5),
    architecture=replace(FINE.architecture, classes=2, atlas_channels=4),
    windows=Windows(size=176, overlap=12),
    atlas_labels=_labels(FACIAL_NERVE, INNER_EAR, INCUS, STAPES),
    atlas_blur_mm=0.7,
)
PASSES = (FINE, WIDE, OVAL_WINDOW)
# On validation ears, confidence follows Dice. The stapes is held to the 0.8 at which the others stop being good.
# The dura and the aqueduct are so thin that a right outline has a Dice of about 0.7. On fine real scans of healthy
# ears, the confidence in them is 0.75 and 0.78.
_CONFIDENCE_LIMITS = first_release.CONFIDENCE_LIMITS | {STAPES.name: 0.8, VESTIBULAR_AQUEDUCT.name: 0.6, DURA.name: 0.6}
# This is the paper's spacing. Against 0.2 mm it gains 0.01 in Dice on the small structures, and 0.04 on the stapes.
_RESULT_GRID_MM = 0.154


def spec_for(atlas_sha256: str) -> ModelSpec:
    return ModelSpec(
        labels={structure.name: structure.label for structure in STRUCTURES},
        passes=PASSES,
        atlas_sha256=atlas_sha256,
        confidence_limits=_CONFIDENCE_LIMITS,
        islands="by anatomy",
        further_labels=_labels(*PLANNING_STRUCTURES),
        grid_mm=_RESULT_GRID_MM,
        log_odds=True,
        ends_the_carotid=True,
    )


@dataclass(frozen=True, kw_only=True)
class WindowMix:
    size: int
    batch: int
    real_shares: dict[str, float]
    """The share of windows from the real cases whose file names match each pattern. The rest are simulated."""
    class_shares: dict[Structure, float]
    """How often a structure centres a simulated window, if not as often as any other."""
    background_share: float


MIXES = {
    FINE.name: WindowMix(
        size=56,
        batch=3,
        real_shares={"[FT]*": 0.2, "sharp*": 0.1},
        class_shares={
            FACIAL_NERVE: 3,
            INNER_EAR: 1.8,
            INTERNAL_AUDITORY_CANAL: 0.6,
            CHORDA_TYMPANI: 0.5,
            VESTIBULAR_AQUEDUCT: 0.4,
        },
        background_share=0.5,
    ),
    WIDE.name: WindowMix(
        size=48,
        batch=3,
        real_shares={"head*": 0.1, "sharp*": 0.12},
        class_shares={SIGMOID_SINUS: 2.4, CAROTID: 1.6, EAR_CANAL: 0.7, JUGULAR_BULB: 0.7, DURA: 0.6},
        background_share=0.7,
    ),
    OVAL_WINDOW.name: WindowMix(size=48, batch=3, real_shares={}, class_shares={}, background_share=0.15),
}

# Each round starts from the float16 weights that the one before ended with, and the first from the first release's. A
# network that a round does not name stays as it is.
ROUNDS = (
    {
        FINE.name: Schedule(19500, learning_rate=0.003, thin_cores=0.06),
        WIDE.name: Schedule(8000, learning_rate=0.003),
        OVAL_WINDOW.name: Schedule(4500, learning_rate=0.003),
    },
    {
        FINE.name: Schedule(13000, learning_rate=0.0025, thin_cores=0.06),
        WIDE.name: Schedule(5000, learning_rate=0.0025),
        OVAL_WINDOW.name: Schedule(6000, learning_rate=0.0025),
    },
    {
        FINE.name: Schedule(19000, learning_rate=0.002, thin_cores=0.06),
        WIDE.name: Schedule(6000, learning_rate=0.002),
        OVAL_WINDOW.name: Schedule(10000, learning_rate=0.002),
    },
    {OVAL_WINDOW.name: Schedule(12000, learning_rate=0.002)},
    {
        FINE.name: Schedule(12500, learning_rate=0.0015, thin_cores=0.06),
        WIDE.name: Schedule(11500, learning_rate=0.001),
    },
    {
        FINE.name: Schedule(3000, learning_rate=0.0004, thin_cores=0.06, frozen_norm_share=1.0, loss_stride=1),
        WIDE.name: Schedule(7000, learning_rate=0.0006),
    },
)


def training_variants(library: Library) -> list[Variant]:
    return [variant for variant in library.variants if variant.donor not in VALIDATION_EARS]


def batches_for(network_pass: Pass, work: Path, seed: int = 0) -> Batches:
    mix = MIXES[network_pass.name]
    library = Library.load(work / "library.npz")
    shares = {0: mix.background_share} | {structure.label: share for structure, share in mix.class_shares.items()}
    placement = Placement(network_pass, mix.size, shares=shares)
    simulated = SimulatedPatches(library, training_variants(library), placement, seed)
    sources: list[tuple[PatchSource, float]] = [(simulated, 1 - sum(mix.real_shares.values()))]
    for pattern, share in mix.real_shares.items():
        paths = [path for path in sorted(work.glob(f"cases/{pattern}.npz")) if path.stem not in VALIDATION_CASES]
        placement = Placement(network_pass, mix.size, shares=shares | {0: 0.1})
        sources.append((RealPatches(paths, placement, windows_per_volume=1, open_at_once=len(paths)), share))
    with np.load(work / "probabilities.npz") as data:
        channels = {BY_NAME[name]: Volume(data[name], data["index_to_mm"]) for name in data if name in BY_NAME}
    return Batches(network_pass, Normalisation(), atlas_prior(channels, network_pass), sources, mix.batch, seed)
