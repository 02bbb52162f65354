"""Decide which scan and pose serve each ear that was asked for, or say why there is none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..errors import NoEarError, UserError
from ..imaging.geometry import Array, Volume
from ..scans.reading import Candidate
from ..scans.reduction import looks_like_mri
from ..scans.scan import Scan, size_text
from ..structures import Side
from ..support.progress import Progress
from .atlas import Atlas
from .from_landmarks import pose_from_landmarks
from .pose import Pose

_MOST_SERIES = 4  # No more are searched for an ear. A guess.


@dataclass(frozen=True, eq=False)
class Locator:
    sides: tuple[Side, ...]
    landmarks_mm: dict[str, Array] | None
    atlas: Atlas
    find: Callable[[Volume], dict[Side, Pose]]
    notes: list[str] = field(default_factory=list)
    """There is a note on each series that had to be passed over."""

    def ears_in(self, candidates: list[Candidate], progress: Progress) -> Iterator[tuple[Scan, Pose]]:
        """Each ear from the first scan that shows it: hospitals often reconstruct each ear as its own series."""
        missing = list(self.sides)
        study = None
        faults: list[UserError] = []
        tried = 0
        for candidate in candidates[:1] if self.landmarks_mm else candidates:
            if not missing or tried == _MOST_SERIES or study not in (None, candidate.study):
                continue
            try:
                scan, poses = self._search(candidate, progress)
            except UserError as error:
                faults.append(error)
                self.notes.append(f"Series {candidate.series} was passed over. {error}")
                continue
            tried += 1
            for side in [side for side in poses if side in missing]:
                missing.remove(side)
                study = candidate.study
                yield scan, poses[side]
            if study is None:
                faults.append(self._why_not_in(scan, poses))
        if study is None:
            raise faults[0]

    def _search(self, candidate: Candidate, progress: Progress) -> tuple[Scan, dict[Side, Pose]]:
        """Slices in the wrong order show the other side, upside down. The order that shows a head is the true one."""
        progress("Reading the scan", 0.0)
        scan = candidate.read()
        progress("Finding the ears", 0.4)
        if self.landmarks_mm:
            pose = pose_from_landmarks(scan.volume, self.landmarks_mm, self.atlas)
            return scan, {pose.side: pose}
        poses = self.find(scan.volume)
        if candidate.read_reversed and poses and not _as_in_a_head(poses):
            other = candidate.read_reversed()
            if _as_in_a_head(others := self.find(other.volume)):
                return other, others
        return scan, poses

    def _why_not_in(self, scan: Scan, poses: dict[Side, Pose]) -> UserError:
        wanted = self.sides[0]
        if poses and self.landmarks_mm:
            return UserError(
                f"The landmarks mark a {min(poses)} ear, but the {wanted} was asked for. "
                "Check the side and their names."
            )
        if poses:
            return NoEarError(f"No {wanted} ear was found, only a {min(poses)} one. Check the side that you asked for.")
        if looks_like_mri(scan.volume):
            return NoEarError(
                "No ear was found, and the values look like those of an MRI. Only CT and cone-beam CT can be segmented."
            )
        grid = scan.volume.grid
        sizes = f"{size_text(grid.spacing_mm[::-1])}, which makes it {size_text((grid.spacing_mm * grid.shape)[::-1])}"
        if np.allclose(grid.spacing_mm, 1):
            return NoEarError(
                f"No ear was found, and the voxel size may have been lost: the header gives exactly {sizes}. "
                "Convert the scan again with its spacing, and check that it is a CT of the temporal bone."
            )
        return NoEarError(
            "No ear was found: nothing in the scan matches a bony labyrinth. Check that it is a CT of the temporal "
            f"bone, and that its voxel size is truly {sizes}. "
            "For a specimen or a malformed ear, place three or more named landmarks."
        )


def _as_in_a_head(poses: dict[Side, Pose]) -> bool:
    return any(pose.lies_as_in_a_head for pose in poses.values())
