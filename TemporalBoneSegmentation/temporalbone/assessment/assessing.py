"""From an ear to what is said of it. A fresh ear and one that is opened again both come through here."""

from collections.abc import Collection

from ..anatomy.ear import Ear
from ..structures import Structure
from .findings.table import FINDINGS
from .measurements.table import METHODS
from .records import Assessment
from .statuses.table import verdict_on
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
    verdicts = {}
    for structure in ear.fingerprints:
        against = {name: answers[name] for name in checks if answers[name].present and structure in checks[name].lowers}
        verdicts[structure.name] = verdict_on(structure, ear, against, structure in reviewed)
    measurements = {
        name: method.measurement(ear, verdicts, answers)
        for name, method in METHODS.items()
        if method.for_every_ear or name in also
    }
    return Assessment(
        structures=verdicts,
        edited={structure.name: changed for structure, changed in ear.edits.items()},
        warnings=ear_warnings(ear.scan) if warnings is None else warnings,
        measurements=measurements,
        findings={str(name): check.finding(ear, verdicts, measurements) for name, check in checks.items()},
    )
