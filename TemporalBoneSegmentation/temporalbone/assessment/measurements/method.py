"""A row of the table of measurements. A measurement carries the flags of all that it rests on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from ...anatomy.ear import Ear
from ...imaging.geometry import Array
from ...structures import Structure
from ..findings.answers import Answer
from ..records import Markup, Measurement, Plane, Verdict

_NARROWEST_DRAWN_MM = 0.4  # That is two voxels of the network that draws the small structures.
_GAP_ERROR_MM = 0.3  # The outlines may understate a narrow gap by this much. A guess, checked in docs/measurements.md.


@dataclass(frozen=True, eq=False)
class Reading:
    value: float
    points_mm: Array | None = None
    """It was taken along these, in the atlas frame."""
    doubt: str = ""
    under: bool = False


@dataclass(frozen=True, kw_only=True)
class Method:
    take: Callable[[Ear], Reading | None]
    """It is called only if all that it rests on is drawn. None means that the place was not found."""
    definition: str
    plane: Plane | None = None
    """It is pictured in this plane, if it has one of its own."""
    rests_on: tuple[Structure, ...]
    normal_range: tuple[float, float]
    error: float
    """docs/measurements.md gives the source of each range, and how each error was measured."""
    unit: str = "mm"
    markup: Markup = "line"
    gap: bool = False
    """It may be narrower than a scan resolves."""
    voided_by: tuple[str, ...] = ()
    """With any of these findings, it does not mean what it should."""
    for_every_ear: bool = True
    """Otherwise it is taken only where an operation asks for it."""

    def reading(self, ear: Ear) -> Reading | None:
        """A gap that reads narrower than a slice is thick is given as the width that it surely lies under."""
        reading = ear.once(self.take)
        if reading is None or not self.gap:
            return reading
        slices_mm = ear.scan.voxel_mm[2] if reading.points_mm is None else ear.scan.slices_mm(reading.points_mm).max()
        resolved_mm = max(float(slices_mm), _NARROWEST_DRAWN_MM)
        if reading.value < resolved_mm:
            return replace(reading, value=round(resolved_mm + _GAP_ERROR_MM, 1), under=True)
        return reading

    def measurement(self, ear: Ear, verdicts: Mapping[str, Verdict], answers: Mapping[str, Answer]) -> Measurement:
        untaken = Measurement(
            value=None,
            unit=self.unit,
            error=self.error,
            normal_range=self.normal_range,
            status="not measured",
            reason="",
        )
        if missing := [structure.name for structure in self.rests_on if structure not in ear.outlines]:
            return replace(untaken, reason=f"the {missing[0]} is not drawn")
        if (reading := self.reading(ear)) is None:
            return replace(untaken, reason="the place where it is taken was not found, or lies outside the scan")
        doubts = [f"it does not hold with the finding: {name}" for name in self.voided_by if answers[name].present]
        doubts += [f"the scan cannot rule out: {name}" for name in self.voided_by if answers[name].present is None]
        doubts += self._doubts_of(reading, ear)
        doubts += [f"check the {each.name}" for each in self.rests_on if verdicts[each.name].status != "good"]
        return replace(
            untaken,
            value=reading.value,
            under=reading.under,
            status="check" if doubts else "good",
            reason="; ".join(doubts),
            markup=None if reading.points_mm is None else self.markup,
            points_lps_mm=[] if reading.points_mm is None else ear.lps_mm(reading.points_mm),
        )

    def _doubts_of(self, reading: Reading, ear: Ear) -> Iterator[str]:
        low, high = self.normal_range
        if reading.under:
            yield "it is less than this scan resolves"
        elif not low <= reading.value <= high:
            yield f"it is {'under' if reading.value < low else 'over'} the normal range"
        if reading.doubt:
            yield reading.doubt
        if reading.points_mm is None:
            return
        if any(slab.meets(reading.points_mm) for slab in ear.scan.breaks):
            yield "it is taken across a break in the image"
        if ear.scan.field.depth_mm(reading.points_mm).min() < ear.scan.voxel_mm[2]:
            yield "it is taken at the edge of the scan"
