"""The settings of the bundled model, and its training from prepared arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..geometry import Volume
from ..network.architecture import Architecture, Level
from ..network.inputs import atlas_prior
from ..network.plan import Pass, Plan, Windows
from ..network.pwd3dnet import PWD3DNet
from ..simulation.library import Library, Variant
from ..structures import CANAL, CAROTID, INCUS, INNER_EAR, MALLEUS, NERVE, SINUS, STAPES, STRUCTURES
from .batches import Batches
from .cases import Case
from .loop import Trainer
from .patches import Placement
from .real_patches import RealPatches
from .schedule import Schedule
from .simulated_patches import SimulatedPatches

VALIDATION_EARS = ("RT153", "LT169")
VALIDATION_CASES = ("F09-right", "F10-left")

FINE = Pass(
    name="fine",
    labels=tuple(s.label for s in (NERVE, INNER_EAR, MALLEUS, INCUS, STAPES, CANAL)),
    spacing_mm=0.2,
    low_mm=(-13.5, -11.5, -19.0),
    high_mm=(20.0, 13.5, 11.0),
    architecture=Architecture(
        classes=7,
        levels=(Level(16, 2, 16, 16), Level(32, 4, 16, 16), Level(48, 4, 16, 16)),
        dropout=0.01,
        atlas_channels=7,
        mixing_channels=32,
        learned_detail=True,
    ),
    windows=Windows(size=176, overlap=12),
    atlas_labels=tuple(s.label for s in STRUCTURES if s is not SINUS),
    atlas_blur_mm=0.7,
)
WIDE = Pass(
    name="wide",
    labels=tuple(s.label for s in (SINUS, CAROTID, CANAL)),
    spacing_mm=0.5,
    low_mm=(-33.0, -26.0, -31.0),
    high_mm=(27.0, 42.0, 21.0),
    architecture=Architecture(
        classes=4,
        levels=(Level(16, 1, 16, 16), Level(32, 4, 16, 16), Level(48, 4, 16, 16)),
        dropout=0.02,
        atlas_channels=5,
        mixing_channels=24,
        learned_detail=True,
    ),
    windows=Windows(size=176, overlap=12),
    atlas_labels=tuple(s.label for s in (SINUS, NERVE, INNER_EAR, CAROTID, CANAL)),
    atlas_blur_mm=1.8,
)
PLAN = Plan({s.name: s.label for s in STRUCTURES}, (FINE, WIDE))


@dataclass(frozen=True)
class Diet:
    schedule: Schedule
    window: int
    batch: int
    real_share: float
    class_shares: dict[int, float]


DIETS = {
    FINE.name: Diet(
        Schedule(12600, thin_cores=0.06),
        56,
        3,
        0.25,
        {0: 0.7, NERVE.label: 2.6, INNER_EAR.label: 1.8, MALLEUS.label: 0.9, CANAL.label: 0.8},
    ),
    WIDE.name: Diet(Schedule(7000), 48, 3, 0.1, {CAROTID.label: 1.6, CANAL.label: 0.7}),
}


def training_variants(library: Library) -> list[Variant]:
    return [variant for variant in library.variants if variant.donor not in VALIDATION_EARS]


def batches_for(one: Pass, work: Path) -> Batches:
    diet, library = DIETS[one.name], Library.load(work / "library.npz")
    paths = [path for path in sorted(work.glob("cases/*.npz")) if path.stem not in VALIDATION_CASES]
    paths = [path for path in paths if set(Case.load(path).known) & set(one.labels)]
    real = RealPatches(
        paths, Placement(one, diet.window, shares={0: 0.1}), windows_per_volume=1, open_at_once=len(paths)
    )
    simulated = SimulatedPatches(
        library, training_variants(library), Placement(one, diet.window, shares=diet.class_shares)
    )
    with np.load(work / "probabilities.npz") as data:
        prior = atlas_prior(Volume(data["array"], data["index_to_mm"]), one)
    return Batches(
        one, PLAN.normalisation, prior, [(simulated, 1 - diet.real_share), (real, diet.real_share)], diet.batch
    )


def untrained(one: Pass) -> PWD3DNet:
    network = PWD3DNet(one.architecture)
    with torch.no_grad():  # Start from what is nearly always right: the background.
        network.classifier.bias[0] = 4  # type: ignore[index]
    return network


def trainer_for(one: Pass, work: Path, device: torch.device) -> Trainer:
    torch.manual_seed(0)
    return Trainer(untrained(one), DIETS[one.name].schedule, work / f"{one.name}.checkpoint", device)
