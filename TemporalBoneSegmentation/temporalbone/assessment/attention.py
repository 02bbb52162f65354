"""What needs a look in this ear. A doubt that a healthy ear would have in the same scan is a limit of the scan."""

from collections.abc import Mapping, Sequence

from ..anatomy.doubt import Doubt
from ..structures import CAROTID, FACIAL_NERVE, INNER_EAR, Structure
from .findings.answers import Answer
from .names import FindingName

# These come before the others of their group, in this order. Harm to each is the gravest that an operation can do.
_GRAVEST = (
    FindingName.FISTULA,
    FindingName.UNEXPLAINED,
    FindingName.OVERHANGING_NERVE,
    FindingName.DEHISCENT_BULB,
    FindingName.ATTIC_SOFT_TISSUE,
    FACIAL_NERVE.name,
    CAROTID.name,
    INNER_EAR.name,
)


def needing_attention(answers: Mapping[str, Answer], doubts: Mapping[Structure, Sequence[Doubt]]) -> list[str]:
    """The findings that are a yes, then the structures, then the findings that are cannot tell."""
    groups = (
        [name for name, answer in answers.items() if answer.present],
        [structure.name for structure, own in doubts.items() if not all(each.of_the_scan for each in own)],
        [name for name, answer in answers.items() if answer.present is None and not answer.of_the_scan],
    )
    return [str(name) for group in groups for name in sorted(group, key=_rank)]


def _rank(name: str) -> int:
    return _GRAVEST.index(name) if name in _GRAVEST else len(_GRAVEST)
