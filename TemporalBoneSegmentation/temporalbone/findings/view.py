"""All that a status, a measurement or a finding may look at. Each part is worked out once, when first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..atlas.atlas import Atlas
from ..ear import masks_of
from ..imaging.geometry import Array, Volume
from ..structures import FACIAL_NERVE, INNER_EAR, Structure
from .bone import Roof
from .cochlea import Cochlea
from .labyrinth import Labyrinth
from .nerve import centre_line_mm
from .outline import Outline
from .survey import Survey

_ROUNDING_MM3 = 0.006


@dataclass(frozen=True, kw_only=True, eq=False)
class EarView:
    """The labels are given in patient space. All that is derived from them lies in the atlas frame."""

    survey: Survey
    labels: Volume
    sought: frozenset[Structure]
    """The structures that the model looked for."""
    unsure: frozenset[Structure]
    inferred: Mapping[Structure, str] = field(default_factory=dict)
    """What was drawn of a structure without having been seen, or chosen over something as likely."""
    stored_mm3: Mapping[Structure, float] | None = None
    """For an ear that is opened again: the volumes that the model drew."""

    @property
    def atlas(self) -> Atlas:
        return self.survey.atlas

    @cached_property
    def outlines(self) -> dict[Structure, Outline]:
        """Of the structures that are drawn."""
        masks = masks_of(self.labels.moved(self.survey.patient_to_atlas))
        return {structure: Outline(mask) for structure, mask in masks.items()}

    @cached_property
    def volumes_mm3(self) -> dict[Structure, float]:
        voxel_mm3 = self.labels.grid.voxel_mm3
        return {each: round(float(outline.counts.sum() * voxel_mm3), 2) for each, outline in self.outlines.items()}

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
    def edited(self) -> frozenset[Structure]:
        """The structures whose volume the user has changed."""
        if self.stored_mm3 is None:
            return frozenset()
        return frozenset(
            structure
            for structure in {*self.stored_mm3, *self.volumes_mm3}
            if abs(self.stored_mm3.get(structure, 0) - self.volumes_mm3.get(structure, 0)) > _ROUNDING_MM3
        )
