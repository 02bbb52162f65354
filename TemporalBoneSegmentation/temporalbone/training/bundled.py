"""The settings of the bundled model, and its training from prepared arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from .. import first_release
from ..imaging.geometry import Volume
from ..network.architecture import Architecture, Level
from ..network.inputs import atlas_prior
from ..network.pwd3dnet import PWD3DNet
from ..network.spec import ModelSpec, Normalisation, Pass, Windows
from ..simulation.library import Library, Variant
from ..structures import (
    BY_NAME,
    CAROTID,
    CORE_STRUCTURES,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    MALLEUS,
    SIGMOID_SINUS,
    STAPES,
)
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
    labels=tuple(s.label for s in (FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS, STAPES, INTERNAL_AUDITORY_CANAL)),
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
    atlas_labels=tuple(s.label for s in CORE_STRUCTURES if s is not SIGMOID_SINUS),
    atlas_blur_mm=0.7,
)
WIDE = Pass(
    name="wide",
    labels=tuple(s.label for s in (SIGMOID_SINUS, CAROTID, INTERNAL_AUDITORY_CANAL)),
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
    atlas_labels=tuple(s.label for s in (SIGMOID_SINUS, FACIAL_NERVE, INNER_EAR, CAROTID, INTERNAL_AUDITORY_CANAL)),
    atlas_blur_mm=1.8,
)
PASSES = (FINE, WIDE)


def spec_for(atlas_sha256: str) -> ModelSpec:
    labels = {structure.name: structure.label for structure in CORE_STRUCTURES}
    return ModelSpec(labels, PASSES, atlas_sha256, first_release.CONFIDENCE_LIMITS)


@dataclass(frozen=True)
class TrainingSettings:
    schedule: Schedule
    window: int
    batch: int
    real_share: float
    class_shares: dict[int, float]


SETTINGS = {
    FINE.name: TrainingSettings(
        schedule=Schedule(12600, thin_cores=0.06),
        window=56,
        batch=3,
        real_share=0.25,
        class_shares={
            0: 0.7,
            FACIAL_NERVE.label: 2.6,
            INNER_EAR.label: 1.8,
            MALLEUS.label: 0.9,
            INTERNAL_AUDITORY_CANAL.label: 0.8,
        },
    ),
    WIDE.name: TrainingSettings(
        schedule=Schedule(7000),
        window=48,
        batch=3,
        real_share=0.1,
        class_shares={CAROTID.label: 1.6, INTERNAL_AUDITORY_CANAL.label: 0.7},
    ),
}


def training_variants(library: Library) -> list[Variant]:
    return [variant for variant in library.variants if variant.donor not in VALIDATION_EARS]


def batches_for(network_pass: Pass, work: Path) -> Batches:
    settings = SETTINGS[network_pass.name]
    library = Library.load(work / "library.npz")
    paths = [path for path in sorted(work.glob("cases/*.npz")) if path.stem not in VALIDATION_CASES]
    paths = [path for path in paths if set(Case.load(path).known) & set(network_pass.labels)]
    real = RealPatches(
        paths, Placement(network_pass, settings.window, shares={0: 0.1}), windows_per_volume=1, open_at_once=len(paths)
    )
    simulated = SimulatedPatches(
        library, training_variants(library), Placement(network_pass, settings.window, shares=settings.class_shares)
    )
    with np.load(work / "probabilities.npz") as data:
        channels = {BY_NAME[name]: Volume(data[name], data["index_to_mm"]) for name in data if name in BY_NAME}
    prior = atlas_prior(channels, network_pass)
    return Batches(
        network_pass,
        Normalisation(),
        prior,
        [(simulated, 1 - settings.real_share), (real, settings.real_share)],
        settings.batch,
    )


def untrained(network_pass: Pass) -> PWD3DNet:
    network = PWD3DNet(network_pass.architecture)
    with torch.no_grad():  # Start from what is nearly always right: the background.
        network.classifier.bias[0] = 4  # type: ignore[index]
    return network


def trainer_for(network_pass: Pass, work: Path, device: torch.device) -> Trainer:
    torch.manual_seed(0)
    return Trainer(
        untrained(network_pass), SETTINGS[network_pass.name].schedule, work / f"{network_pass.name}.checkpoint", device
    )
