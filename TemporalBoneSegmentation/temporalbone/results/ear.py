"""What segmenting a scan gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..atlas.pose import Pose
from ..geometry import Array, Grid, Volume
from ..options import Options
from ..structures import BY_LABEL, Side, Structure

Status = Literal["good", "check", "not drawn"]
REGION = Grid.over((-38, -26, -33), (28, 44, 23), 0.2)
"""The temporal bone, in the atlas frame. Pictures and exports show no more of a scan, so never the face."""


@dataclass(frozen=True)
class Verdict:
    volume_mm3: float
    status: Status
    reason: str
    """Empty when the status is good."""


@dataclass(frozen=True)
class Measurement:
    value_mm: float | None
    status: Literal["good", "check", "not measured"]
    reason: str
    points_lps_mm: list[list[float]]
    """The line whose length it is."""


@dataclass(frozen=True, eq=False)
class Ear:
    pose: Pose
    labels: Volume
    """In patient space, cropped to the ear."""
    hu: Volume
    """The scan around the ear."""
    landmarks_lps_mm: dict[str, Array]
    structures: dict[str, Verdict]
    warnings: list[str]
    voxel_mm: Array
    """The scan's true voxel size at this ear, smallest first."""
    to_hu: tuple[float, float] = (1.0, 0.0)
    """The gain and offset that turn the scan's values into Hounsfield units."""
    series: str | None = None
    whole_grid: Grid | None = None
    """The scan's own grid, if the labels are a part of it and are to be written on all of it."""
    measurements: dict[str, Measurement] = field(default_factory=dict)

    @cached_property
    def masks(self) -> dict[Structure, Volume]:
        return masks_of(self.labels)


@dataclass(frozen=True, eq=False)
class Result:
    ears: dict[Side, Ear]
    options: Options
    notes: list[str] = field(default_factory=list)


def masks_of(labels: Volume) -> dict[Structure, Volume]:
    """Each structure that is drawn, cropped to its box."""
    from scipy import ndimage

    parts = {label: labels.crop(box) for label, box in enumerate(ndimage.find_objects(labels.array), 1) if box}
    return {BY_LABEL[label]: part.having(part.array == label) for label, part in parts.items()}
