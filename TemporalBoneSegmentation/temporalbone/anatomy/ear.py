"""What is there: a scan, the atlas's pose in it, and the labels. Whatever follows from them is worked out once."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from ..atlas.atlas import Atlas
from ..imaging.fingerprint import EMPTY, Fingerprint
from ..imaging.geometry import Array, Volume, apply
from ..imaging.masks import masks_of
from ..imaging.own_segment import OwnSegment
from ..structures import FACIAL_NERVE, INNER_EAR, STRUCTURES, Side, Structure
from .cochlea import Cochlea
from .departure_network import GRID as CONTENTS_GRID
from .departures import Departure, departures_in
from .doubt import Doubt
from .labyrinth import Labyrinth
from .nerve import centre_line_mm
from .outline import Outline
from .posed_scan import PosedScan
from .roof import Roof
from .spaces import Spaces

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, eq=False)
class Ear:
    """The labels and masks lie in patient space. All that is derived from them lies in the atlas frame."""

    scan: PosedScan
    labels: Volume
    own_segments: tuple[OwnSegment, ...] = ()
    sought: frozenset[Structure] = frozenset()
    """The model looked for these structures."""
    unsure: frozenset[Structure] = frozenset()
    """The model drew these with little confidence."""
    inferred: Mapping[Structure, Doubt] = field(default_factory=dict)
    """This says what was drawn of a structure without having been seen, or chosen over something as likely."""
    ear_canal_wall_mm: Array | None = None
    """The back wall of the bony ear canal is known if the model has learnt it, even where it is not drawn."""
    first_drawn: Mapping[Structure, Fingerprint] | None = None
    """An ear that is opened again knows what the model drew. None means that the labels are the model's own."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, derive: Callable[["Ear"], T]) -> T:
        """Keep what a function makes of this ear, so that judging the same ear again repeats no search."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    @property
    def atlas(self) -> Atlas:
        return self.scan.atlas

    @property
    def side(self) -> Side:
        return self.scan.pose.side

    @property
    def atlas_to_patient(self) -> Array:
        return self.scan.pose.atlas_to_patient

    def lps_mm(self, points_mm: Any, decimals: int = 2) -> Any:
        """Points of the atlas frame, as a record holds them: in patient space, rounded, and in plain lists."""
        return apply(self.atlas_to_patient, points_mm).round(decimals).tolist()

    @cached_property
    def masks(self) -> dict[Structure, Volume]:
        return masks_of(self.labels)

    @cached_property
    def outlines(self) -> dict[Structure, Outline]:
        """Only a structure that is drawn has one."""
        return {each: Outline(mask.moved(self.scan.patient_to_atlas)) for each, mask in self.masks.items()}

    @cached_property
    def fingerprints(self) -> dict[Structure, Fingerprint]:
        """Each structure that is drawn, or was looked for, has one."""
        drawn = {each: Fingerprint.of(mask, self.scan.patient_to_atlas) for each, mask in self.masks.items()}
        return {each: drawn.get(each, EMPTY) for each in STRUCTURES if each in drawn or each in self.sought}

    @property
    def model_drew(self) -> Mapping[Structure, Fingerprint]:
        return self.fingerprints if self.first_drawn is None else self.first_drawn

    @cached_property
    def edits(self) -> dict[Structure, bool | None]:
        """Whether the user has changed each structure. None where an earlier release stored too little to tell."""
        return {each: self.model_drew.get(each, EMPTY).differs_from(now) for each, now in self.fingerprints.items()}

    def is_drawn_by_the_user(self, structure: Structure) -> bool:
        return self.model_drew.get(structure, EMPTY) == EMPTY

    def volume_mm3(self, structure: Structure) -> float:
        return self.fingerprints.get(structure, EMPTY).volume_mm3

    @cached_property
    def labyrinth(self) -> Labyrinth:
        return Labyrinth.fitted(self.outlines.get(INNER_EAR), self.scan.hu)

    @cached_property
    def spaces(self) -> Spaces:
        return Spaces(self.scan.contents, self.labyrinth)

    @cached_property
    def departures(self) -> list[Departure]:
        return departures_in(self.scan, self.spaces)

    @cached_property
    def departure_mask(self) -> Volume:
        """All the departures, on the grid of the scan's contents."""
        mask = np.zeros(CONTENTS_GRID.shape, bool)
        for departure in self.departures:
            mask[*departure.index.T] = True
        return Volume(mask, CONTENTS_GRID.index_to_mm)

    @cached_property
    def cochlea(self) -> Cochlea:
        """The inner ear must be drawn."""
        return Cochlea.about(self.outlines[INNER_EAR].surface_mm, self.labyrinth.landmarks_mm)

    @cached_property
    def roof(self) -> Roof | None:
        if INNER_EAR not in self.outlines:
            return None
        return Roof.over(self.outlines[INNER_EAR].body, self.scan.hu, self.atlas.landmarks_mm["top of superior canal"])

    @cached_property
    def nerve_line_mm(self) -> Array:
        """The nerve must be drawn."""
        return centre_line_mm(self.outlines[FACIAL_NERVE].body, self.atlas.places.fundus_mm)
