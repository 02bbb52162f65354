"""An ear's departures as a segmentation of their own, with a segment for each."""

from pathlib import Path

import numpy as np

from ..anatomy.departure_network import GRID
from ..anatomy.ear import Ear
from ..imaging.geometry import Volume, apply
from ..imaging.resampling import resample
from ..results.layers import Layers, SegmentEntry
from ..results.seg_nrrd import write_layers
from ..segmentation.voxels import fine_grid
from ..structures import DEPARTURE_COLOUR
from .formats import Export


def write_departures(export: Export) -> None:
    """An ear that has none gets no file."""
    if export.ear.departures:
        save_departures(export.ear, export.folder / f"{export.ear.side}_departures.seg.nrrd")


def save_departures(ear: Ear, path: Path) -> None:
    """They are numbered as the report lists them, and lie along the scan's axes as the structures do."""
    numbered = np.zeros(GRID.shape, np.uint16)
    entries = []
    for number, each in enumerate(ear.departures, 1):
        numbered[*each.index.T] = number
        name = f"{number}: {each.what}, in the {each.where}"
        entries.append(SegmentEntry(id=f"departure_{number}", name=name, colour=DEPARTURE_COLOUR, value=number))
    points_mm = apply(ear.atlas_to_patient, np.vstack([each.points_mm for each in ear.departures]))
    grid = fine_grid(ear.scan.source.volume.grid, points_mm, GRID.spacing_mm[0])
    labels = resample(Volume(numbered, GRID.index_to_mm).moved(ear.atlas_to_patient), grid, "nearest", "zeros")
    write_layers(path, Layers(grid, [labels], entries))
