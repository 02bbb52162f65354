"""From an ear to what is said of it. A fresh ear and one that is opened again both come through here."""

from collections.abc import Collection

from ..anatomy.ear import Ear
from ..structures import Structure
from .attention import needing_attention
from .findings.table import FINDINGS
from .measurements.table import METHODS
from .records import Assessment
from .spaces import listed, measured_spaces
from .statuses.table import doubts_about, verdict_on
from .warnings import ear_warnings


def assess(
    ear: Ear, also: Collection[str] = (), reviewed: Collection[Structure] = (), warnings: list[str] | None = None
) -> Assessment:
    """`also` names the findings and measurements that operations ask for, beyond those that every ear gets.

    A person has vouched for the `reviewed` outlines. An ear that is opened again keeps its first `warnings`, since
    some rest on the file that was read then.
    """
    checks = {name: check for name, check in FINDINGS.items() if check.for_every_ear or name in also}
    answers = {name: check.answer_for(ear) for name, check in checks.items()}
    doubts = {}
    for structure in ear.fingerprints:
        against = {name: answers[name] for name in checks if answers[name].present and structure in checks[name].lowers}
        doubts[structure] = doubts_about(structure, ear, against, structure in reviewed)
    verdicts = {each.name: verdict_on(each, ear, doubts[each], each in reviewed) for each in doubts}
    measurements = {
        name: method.measurement(ear, verdicts, answers)
        for name, method in METHODS.items()
        if method.for_every_ear or name in also
    }
    weighed = {name: check.weighed(ear, doubts, measurements) for name, check in checks.items()}
    return Assessment(
        attention=needing_attention(weighed, doubts),
        structures=verdicts,
        edited={structure.name: changed for structure, changed in ear.edits.items()},
        warnings=ear_warnings(ear.scan) if warnings is None else warnings,
        measurements=measurements,
        findings={str(name): check.finding(ear, weighed[name]) for name, check in checks.items()},
        spaces=measured_spaces(ear),
        departures=[listed(each, ear) for each in ear.departures],
    )
