"""The findings that a planned ear gets besides the usual seven. docs/planning.md explains each threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ...ear import Criterion, Ear, Finding
from ...findings.view import EarView
from ...structures import (
    CHORDA_TYMPANI,
    DURA,
    FACIAL_NERVE,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    JUGULAR_BULB,
    SIGMOID_SINUS,
    VESTIBULAR_AQUEDUCT,
    Structure,
)
from . import channels, mastoid, nerve, veins
from .answers import Threshold, doubted


@dataclass(frozen=True, kw_only=True)
class Item:
    look: Callable[[EarView, Ear], Finding]
    threshold: Threshold
    of_what: str
    """Follows the threshold in words."""
    source: str
    plane: Literal["axial", "coronal"]
    rests_on: tuple[Structure, ...] = ()
    """They must be drawn."""
    trusts: tuple[Structure, ...] = ()
    """They must be good as well."""


FURTHER_CHECKLIST = {
    "narrow facial recess": Item(
        look=nerve.narrow_recess,
        threshold=nerve.NARROW_RECESS,
        of_what="from nerve to chorda",
        source="the width of a keyhole drill, 10.3389/fsurg.2021.742219",
        plane="axial",
        trusts=(FACIAL_NERVE, CHORDA_TYMPANI),
    ),
    "high jugular bulb": Item(
        look=veins.high_bulb,
        threshold=veins.HIGH_BULB,
        of_what="above the round window's lower rim",
        source="PMID 3227260",
        plane="coronal",
        rests_on=(JUGULAR_BULB, INNER_EAR),
    ),
    "dehiscent jugular bulb": Item(
        look=veins.bare_bulb,
        threshold=veins.BARE_BULB,
        of_what="without bone towards the middle ear",
        source="PMID 7889701, with this project's least width",
        plane="axial",
        rests_on=(JUGULAR_BULB,),
    ),
    "anterior sigmoid sinus": Item(
        look=veins.anterior_sinus,
        threshold=veins.ANTERIOR_SINUS,
        of_what="from the ear canal",
        source="2 SD under the mean in 10.1186/s40463-019-0324-0",
        plane="axial",
        rests_on=(SIGMOID_SINUS,),
    ),
    "low tegmen": Item(
        look=mastoid.low_tegmen,
        threshold=mastoid.LOW_TEGMEN,
        of_what="above the lateral canal",
        source="this project's; the mean is 4.1 mm in Ho 2016",
        plane="coronal",
        rests_on=(DURA, INNER_EAR),
    ),
    "tegmen dehiscence": Item(
        look=mastoid.tegmen_gap,
        threshold=mastoid.TEGMEN_GAP,
        of_what="without bone",
        source="Otol Neurotol 33:1245",
        plane="coronal",
        rests_on=(DURA,),
    ),
    "small mastoid": Item(
        look=mastoid.small_mastoid,
        threshold=mastoid.SMALL_MASTOID,
        of_what="of air",
        source="2 SD under the mean in PMID 12956911",
        plane="axial",
    ),
    "large vestibular aqueduct": Item(
        look=channels.large_aqueduct,
        threshold=channels.LARGE_AQUEDUCT,
        of_what="at its midpoint",
        source="Valvassori's, PMID 19328346",
        plane="axial",
        rests_on=(VESTIBULAR_AQUEDUCT,),
    ),
    "narrow internal auditory canal": Item(
        look=channels.narrow_canal,
        threshold=channels.NARROW_CANAL,
        of_what="at its midpoint",
        source="PMID 28566097",
        plane="axial",
        rests_on=(INTERNAL_AUDITORY_CANAL,),
    ),
    "narrow cochlear aperture": Item(
        look=channels.narrow_aperture,
        threshold=channels.NARROW_APERTURE,
        of_what="at the base of the modiolus",
        source="PMID 28566097",
        plane="axial",
        rests_on=(INNER_EAR,),
    ),
    "overhanging facial nerve": Item(
        look=nerve.overhang,
        threshold=nerve.OVERHANG,
        of_what="of the footplate hidden",
        source="PMID 15138426",
        plane="coronal",
        rests_on=(INNER_EAR,),
        trusts=(FACIAL_NERVE,),
    ),
}


def further_findings(view: EarView, ear: Ear) -> dict[str, Finding]:
    return {
        name: replace(_finding(item, view, ear), criterion=_criterion(item)) for name, item in FURTHER_CHECKLIST.items()
    }


def _criterion(item: Item) -> Criterion:
    threshold = f"{item.threshold} {item.of_what}"
    return Criterion(unit=item.threshold.unit, threshold=threshold, source=item.source, plane=item.plane)


def _finding(item: Item, view: EarView, ear: Ear) -> Finding:
    if missing := [each for each in (*item.rests_on, *item.trusts) if each not in view.outlines]:
        return Finding(None, f"The {missing[0].name} is not drawn.")
    finding = item.look(view, ear)
    flagged = [each.name for each in item.trusts if ear.structures[each.name].status != "good"]
    return doubted(finding, f"Check the {' and the '.join(flagged)}.") if flagged else finding
