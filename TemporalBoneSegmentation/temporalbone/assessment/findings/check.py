"""A row of the table of findings: how it is looked for, what it rests on, and what it casts doubt on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...anatomy.doubt import Doubt
from ...anatomy.ear import Ear
from ...structures import Structure
from ..records import ChecklistFinding, Finding, Measurement, Plane
from .answers import Answer, Threshold
from .departed import Explanation


@dataclass(frozen=True)
class Check:
    look: Callable[[Ear], Answer]
    threshold: Threshold
    plane: Plane = "axial"
    """Its picture is drawn in this plane."""
    for_every_ear: bool = False
    """Otherwise it is looked for only where an operation asks for it."""
    near: str | None = None
    """This landmark is its place, unless its answer has one."""
    rests_on: tuple[Structure, ...] = ()
    """These must be drawn."""
    trusts: tuple[Structure, ...] = ()
    """These must be drawn and good."""
    leans_on: tuple[Structure, ...] = ()
    """These must be drawn. If one is flagged, the value must clear the threshold by the worst error."""
    trusts_for_a_no: str | None = None
    """A no needs this measurement to be good, or else over its normal range."""
    lowers: tuple[Structure, ...] = ()
    """If the answer is yes, none of these is good."""
    explains: Explanation | None = None

    def answer_for(self, ear: Ear) -> Answer:
        """The answer is taken from the scan and the outlines, whatever their statuses."""
        if missing := self._missing_in(ear):
            return Answer(None, f"The {missing[0].name} is not drawn.")
        answer = ear.once(self.look)
        if answer.place_mm is None and self.near:
            return replace(answer, place_mm=ear.atlas.landmarks_mm[self.near])
        return answer

    def weighed(
        self, ear: Ear, doubts: Mapping[Structure, Sequence[Doubt]], measurements: Mapping[str, Measurement]
    ) -> Answer:
        """The answer, once the doubts about what it rests on are counted."""

        def are_of_the_scan(structures: Sequence[Structure]) -> bool:
            return all(doubt.of_the_scan for each in structures for doubt in doubts.get(each, ()))

        answer = self.answer_for(ear)
        if missing := self._missing_in(ear):
            return replace(answer, of_the_scan=are_of_the_scan(missing))
        measurement = measurements.get(self.trusts_for_a_no or "")
        if answer.present is False and measurement and _is_in_doubt(measurement):
            is_usual = are_of_the_scan(self.rests_on) and not _is_under_its_range(measurement)
            answer = answer.doubted(f"But {measurement.reason}.", is_usual)
        is_clear = answer.value is not None and abs(answer.value - self.threshold.value) > self.threshold.worst_error
        if flagged := [each for each in (*self.trusts, *(() if is_clear else self.leans_on)) if doubts[each]]:
            answer = answer.doubted(
                f"Check the {' and the '.join(each.name for each in flagged)}.", are_of_the_scan(flagged)
            )
        return answer

    def finding(self, ear: Ear, answer: Answer) -> Finding:
        place_lps_mm = None if answer.place_mm is None else ear.lps_mm(answer.place_mm)
        if self.for_every_ear:
            return Finding(answer.present, answer.reason, place_lps_mm)
        return ChecklistFinding(
            answer.present,
            answer.reason,
            place_lps_mm,
            value=answer.value,
            unit=self.threshold.unit,
            threshold=str(self.threshold),
            source=self.threshold.source,
            plane=self.plane,
        )

    def _missing_in(self, ear: Ear) -> list[Structure]:
        return [each for each in (*self.rests_on, *self.trusts, *self.leans_on) if each not in ear.outlines]


def _is_in_doubt(measurement: Measurement) -> bool:
    _, highest = measurement.normal_range or (0, 0)
    return measurement.status != "good" and (measurement.value or 0) <= highest


def _is_under_its_range(measurement: Measurement) -> bool:
    lowest, _ = measurement.normal_range or (0, 0)
    return (measurement.value or 0) < lowest
