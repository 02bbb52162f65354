"""Has an ear in the scene changed since it was judged, or since it was opened from a result folder or saved to it?"""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer

from temporalbone.errors import UserError
from temporalbone.support.files import digest_of_file

from .ear_nodes import EarCopy, EarNode

if TYPE_CHECKING:
    from temporalbone.results.edits import StoredEar

Moment = tuple[int, ...]

_ORIGIN = "TemporalBone.Origin"
_JUDGED_AT: dict[str, Moment] = {}


@dataclass(frozen=True)
class State:
    out_of_date: bool
    digest: str
    """Of its outlines, its marks and the user's own segments."""


@dataclass(frozen=True)
class Origin:
    """The result folder that an ear came from, and how both stood when they last agreed."""

    folder: str
    file_sha256: str
    digest: str

    @staticmethod
    def of(folder: Path, ear: EarCopy, copy: Path) -> "Origin":
        """`copy` is a result that holds the same segmentation file as `folder`."""
        (side,) = ear.report.ears
        return Origin(str(folder), digest_of_file(copy / f"{side}.seg.nrrd"), stored_ear(ear).digest)


def moment_of(ear: EarNode) -> Moment:
    """VTK gives each change of any object a new time, so these stand for one state of one segmentation."""
    segmentation = ear.node.GetSegmentation()
    segments = [segmentation.GetNthSegment(n) for n in range(segmentation.GetNumberOfSegments())]
    images = [segment.GetRepresentation("Binary labelmap") for segment in segments]
    return tuple(part.GetMTime() for part in (*segments, *images) if part)


def note_judged(ear: EarNode, moment: Moment | None = None) -> None:
    """The ear's statuses are of that moment, or of now. That spares a look at its voxels, which takes a second."""
    _JUDGED_AT[ear.node.GetID()] = moment or moment_of(ear)


def is_out_of_date(ear: EarNode) -> bool:
    return _JUDGED_AT.get(ear.node.GetID()) != moment_of(ear) and state_of(ear).out_of_date


def state_of(ear: EarNode) -> State:
    return _state_at(ear.node.GetID(), moment_of(ear), repr(ear.record))


@lru_cache(maxsize=16)
def _state_at(node_id: str, moment: Moment, record: str) -> State:
    try:
        stored = stored_ear(EarNode(slicer.mrmlScene.GetNodeByID(node_id)).copy_where_it_was_made())
    except UserError:  # As when every structure has been deleted. Judging it will give the cause.
        return State(out_of_date=True, digest="")
    return State(bool(stored.out_of_date), stored.digest)


def stored_ear(copy: EarCopy) -> "StoredEar":
    """As the engine would read it from its files."""
    from temporalbone.results.edits import StoredEar  # Slicer loads this file at every start.
    from temporalbone.results.segments import segments_in

    ((side, record),) = copy.report.ears.items()
    return StoredEar.of(segments_in(copy.layers), side, record, "The segmentation")


def origin_of(ear: EarNode) -> Origin | None:
    text = ear.node.GetAttribute(_ORIGIN)
    return Origin(**json.loads(text)) if text else None


def set_origin(ear: EarNode, origin: Origin) -> None:
    ear.node.SetAttribute(_ORIGIN, json.dumps(asdict(origin)))


def is_unsaved(node: Any) -> bool:
    """Whether an ear that came from a folder holds something that the folder lacks."""
    origin = origin_of(EarNode(node))
    return origin is not None and origin.digest != state_of(EarNode(node)).digest
