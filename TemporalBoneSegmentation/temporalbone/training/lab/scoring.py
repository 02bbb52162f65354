"""Score a model on the held-out cases, through the whole pipeline, as its user will run it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import numpy as np

from ...atlas.landmarks import read_landmarks
from ...imaging.geometry import Volume
from ...imaging.masks import masks_of, split_labels
from ...imaging.resampling import resample
from ...models.loading import load_model
from ...options import DeviceChoice, Options
from ...pipeline import Segmenter
from ...structures import STRUCTURES, Structure
from .listings import Listing
from .preparation import taught_segments

_SAME_OUTLINE_DICE = 0.995  # A label that agrees better with the starting model is taken for that model's outline.


def held_out_dice(model: Path, listings: list[Listing], device: str) -> dict[Structure, list[float]]:
    """For each structure that the model draws, its Dice in each label file that teaches it."""
    spec = load_model(str(model)).spec
    taught = {label for listing in listings for each in taught_segments(listing) for label in split_labels(each.labels)}
    plan = bool(taught.intersection(spec.further_labels))
    segmenter = Segmenter(Options(model=str(model.resolve()), device=cast(DeviceChoice, device), plan=plan))
    found = defaultdict(list)
    for listing in listings:
        landmarks_mm = read_landmarks(listing.landmarks) if listing.landmarks else None
        ears = segmenter.segment(listing.scan, landmarks_mm, listing.series).ears.values()
        for segments in taught_segments(listing):
            for structure, truth in masks_of(segments.labels).items():
                if structure in spec.structures or structure.label in spec.further_labels:
                    drawn = [each.ear.masks[structure] for each in ears if structure in each.ear.masks]
                    found[structure].append(_dice(truth, drawn))
    return found


def _dice(truth: Volume, drawn: list[Volume]) -> float:
    """The truth may be of one ear or of both. An outline that does not touch it is taken for the other ear's."""
    true_mm3 = np.count_nonzero(truth.array) * truth.grid.voxel_mm3
    shared_mm3 = drawn_mm3 = 0.0
    for mask in drawn:
        if shared := np.count_nonzero(resample(truth, mask.grid, "nearest", "zeros").array[mask.array]):
            shared_mm3 += shared * mask.grid.voxel_mm3
            drawn_mm3 += np.count_nonzero(mask.array) * mask.grid.voxel_mm3
    return min(1.0, 2 * shared_mm3 / (true_mm3 + drawn_mm3))


def score_lines(before: dict[Structure, list[float]], after: dict[Structure, list[float]]) -> Iterator[str]:
    yield "Mean Dice on the held-out cases:"
    for structure in filter(after.__contains__, STRUCTURES):
        earlier = before.get(structure, [])
        line = f"  {structure.name}: " + (f"{np.mean(earlier):.3f} before, " if earlier else "")
        line += f"{np.mean(after[structure]):.3f} after (n = {len(after[structure])})"
        own = sum(dice > _SAME_OUTLINE_DICE for dice in earlier)
        yield line + (f". In {own}, the label is the starting model's own outline, which favours it." if own else "")
