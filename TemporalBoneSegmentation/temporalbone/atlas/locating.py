"""Decide which scan and pose serve each ear that was asked for, or say why there is none."""

from collections.abc import Callable, Iterator

from ..errors import NoEarError, UserError
from ..imaging.geometry import Array, Volume
from ..progress import Progress
from ..scans.reading import Candidate
from ..scans.reduction import looks_like_mri
from ..scans.scan import Scan
from ..structures import Side
from .atlas import Atlas
from .from_landmarks import pose_from_landmarks
from .pose import Pose

_MOST_SERIES = 4


def locate(
    candidates: list[Candidate],
    sides: tuple[Side, ...],
    landmarks_mm: dict[str, Array] | None,
    atlas: Atlas,
    find: Callable[[Volume], dict[Side, Pose]],
    progress: Progress,
) -> Iterator[tuple[Scan, Pose]]:
    """Each ear from the first scan that shows it: hospitals often reconstruct each ear as its own series."""
    missing = list(sides)
    unwanted = None
    study = None
    mri = False
    tried = 0
    for candidate in candidates:
        if not missing or tried == _MOST_SERIES or study not in (None, candidate.study):
            continue
        progress("Reading the scan", 0.0)
        scan = candidate.read()
        tried = tried + 1
        progress("Finding the ears", 0.4)
        if landmarks_mm:
            yield scan, _checked(pose_from_landmarks(scan.volume, landmarks_mm, atlas), sides)
            return
        for side, pose in find(scan.volume).items():
            if side in missing:
                missing.remove(side)
                study = candidate.study
                yield scan, pose
            else:
                unwanted = side
        mri = study is None and looks_like_mri(scan.volume)
    if study is not None:
        return
    if unwanted:
        raise NoEarError(f"No {sides[0]} ear was found, only a {unwanted} one. Check the side that you asked for.")
    if mri:
        raise NoEarError(
            "No ear was found, and the values look like those of an MRI. Only CT and cone-beam CT can be segmented."
        )
    raise NoEarError(
        "No ear was found: nothing in the scan matches a bony labyrinth. Check that it is a CT of the temporal bone. "
        "For a specimen or a malformed ear, place three or more named landmarks."
    )


def _checked(pose: Pose, sides: tuple[Side, ...]) -> Pose:
    if pose.side not in sides:
        raise UserError(
            f"The landmarks mark a {pose.side} ear, but the {sides[0]} was asked for. Check the side and their names."
        )
    return pose
