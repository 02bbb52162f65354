"""The network that has learnt what a healthy ear holds. It reads the scan alone, whichever model draws the outlines."""

from functools import cache

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ..atlas.atlas import Atlas
from ..imaging.geometry import Array, Volume
from ..imaging.resampling import resample, smooth
from ..network.architecture import Architecture, Level
from ..network.devices import CPU, for_inference
from ..network.inputs import atlas_prior, normalised, prior_on
from ..network.pwd3dnet import PWD3DNet
from ..network.spec import Normalisation, Pass, Windows
from ..network.windows import blended
from ..structures import (
    CAROTID,
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    OSSICLES,
    SIGMOID_SINUS,
)
from ..support.files import bundled
from .content import DEPARTURES, Content

WEIGHTS_FILE = "departures.safetensors"
_GUIDES = (SIGMOID_SINUS, CAROTID, INTERNAL_AUDITORY_CANAL, EAR_CANAL, JUGULAR_BULB, DURA, FACIAL_NERVE, INNER_EAR)
_TISSUE_BLUR_MM = 0.6


class _DeparturePass(Pass):
    FURTHER_ATLAS_CHANNELS = 2  # They say where the atlas has air, and where bone.


PASS = _DeparturePass(
    name="departures",
    labels=tuple(Content)[1:],
    spacing_mm=0.4,
    low_mm=(-32.0, -16.0, -24.8),
    high_mm=(16.0, 32.0, 13.6),
    architecture=Architecture(
        classes=len(Content),
        levels=(Level(16, 1, 16, 16), Level(32, 4, 16, 16), Level(48, 4, 16, 16)),
        dropout=0.02,
        atlas_channels=13,
        mixing_channels=24,
        learned_detail=True,
    ),
    windows=Windows(size=176, overlap=12),
    atlas_labels=tuple(structure.label for structure in (*_GUIDES, *OSSICLES)),
    atlas_blur_mm=1.1,
)
GRID = PASS.grid


def prior_of(atlas: Atlas) -> Volume:
    """The atlas's channels, each running from 0 to 2."""
    structures = atlas_prior(atlas.probabilities, PASS)
    usual_hu = resample(smooth(atlas.template, _TISSUE_BLUR_MM), structures.grid).array
    tissues = np.stack([usual_hu / -500, usual_hu / 1000]).clip(0, 2)
    return structures.having(np.concatenate([structures.array, tissues]))


@cache
def _shipped() -> tuple[PWD3DNet, Tensor]:
    """Every atlas that has been shipped has the same frame, so today's serves a result that was posed by any."""
    network = PWD3DNet(PASS.architecture)
    network.load_state_dict(safetensors.torch.load_file(bundled("models", WEIGHTS_FILE)))
    return for_inference(network, CPU), prior_on(prior_of(Atlas.shipped()), GRID)


def classify(hu: Array) -> tuple[Array, Array]:
    """The `Content` of each voxel of `GRID`, and the probability that it is a departure of any kind.

    It runs on the CPU even where there is a GPU, so that a result and its recheck never differ by their rounding.
    """
    network, prior = _shipped()
    image = normalised(torch.from_numpy(hu), Normalisation())
    probabilities = blended(network, image, prior, PASS.windows).numpy()
    departure = probabilities[list(DEPARTURES)].sum(0)
    departs = departure > 0.5
    best = np.zeros(departs.shape, np.float32)
    contents = np.zeros(departs.shape, np.uint8)
    for content, probability in zip(Content, probabilities, strict=True):
        wins = (probability > best) & (departs == (content in DEPARTURES))
        np.copyto(best, probability, where=wins)
        np.copyto(contents, np.uint8(content), where=wins)
    return contents, departure.astype(np.float16)
