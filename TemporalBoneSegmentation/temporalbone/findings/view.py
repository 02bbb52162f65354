"""All that a status, a measurement or a finding may look at. Each part is worked out once, when first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..atlas.atlas import Atlas
from ..doubt import Doubt
from ..ear import masks_of
from ..imaging.fingerprint import EMPTY, Fingerprint
from ..imaging.geometry import Array, Volume
from ..structures import FACIAL_NERVE, INNER_EAR, STRUCTURES, Structure
from .bone import Roof
from .cochlea import Cochlea
from .labyrinth import Labyrinth
from .nerve import centre_line_mm
from .outline import Outline
from .survey import Survey


@dataclass(frozen=True, kw_only=True, eq=False)
class EarView:
    """The labels are given in patient space. All that is derived from them lies in the atlas frame."""

    survey: Survey
    labels: Volume
    sought: frozenset[Structure]
    """The structures that the model looked for."""
    unsure: frozenset[Structure]
    inferred: Mapping[Structure, Doubt] = field(default_factory=dict)
    """What was drawn of a structure without having been seen, or chosen over something as likely."""
    stored: Mapping[Structure, Fingerprint] | None = None
    """For an ear that is opened again: what the model drew of each structure that it looked for."""
    ear_canal_wall_mm: Array | None = None
    """Its back wall in the atlas frame, if the model has seen it."""
    reviewed: frozenset[Structure] = frozenset()
    """A person has vouched for these outlines, as they now are."""
    planned: bool = False
    """The further findings and the implant's plan are wanted."""
    chosen_entry_mm: Array | None = None
    """Where the user has put the drill's entry, in the atlas frame."""

    @property
    def atlas(self) -> Atlas:
        return self.survey.atlas

    @cached_property
    def _masks(self) -> dict[Structure, Volume]:
        return masks_of(self.labels)

    @cached_property
    def fingerprints(self) -> dict[Structure, Fingerprint]:
        """Of each structure that is drawn or was looked for."""
        drawn = {each: Fingerprint.of(mask, self.survey.patient_to_atlas) for each, mask in self._masks.items()}
        return {each: drawn.get(each, EMPTY) for each in STRUCTURES if each in drawn or each in self.sought}

    @cached_property
    def outlines(self) -> dict[Structure, Outline]:
        """Of the structures that are drawn."""
        return {each: Outline(mask.moved(self.survey.patient_to_atlas)) for each, mask in self._masks.items()}

    @cached_property
    def volumes_mm3(self) -> dict[Structure, float]:
        return {structure: self.fingerprints[structure].volume_mm3 for structure in self.outlines}

    @cached_property
    def labyrinth(self) -> Labyrinth:
        return Labyrinth.fitted(self.outlines.get(INNER_EAR), self.survey.hu)

    @cached_property
    def cochlea(self) -> Cochlea:
        """The inner ear must be drawn."""
        return Cochlea.about(self.outlines[INNER_EAR].surface_mm, self.labyrinth.landmarks_mm)

    @cached_property
    def roof(self) -> Roof | None:
        if INNER_EAR not in self.outlines:
            return None
        top_mm = self.atlas.landmarks_mm["top of superior canal"]
        return Roof.over(self.outlines[INNER_EAR].body, self.survey.hu, top_mm)

    @cached_property
    def nerve_line_mm(self) -> Array:
        """The nerve must be drawn."""
        return centre_line_mm(self.outlines[FACIAL_NERVE].body, self.atlas.places.fundus_mm)

    @cached_property
    def edits(self) -> dict[Structure, bool | None]:
        """Whether the user has changed each structure. None where an earlier release stored too little to tell."""
        stored = self.fingerprints if self.stored is None else self.stored
        return {each: stored.get(each, EMPTY).differs_from(now) for each, now in self.fingerprints.items()}
