"""What an operation declares. Importing this needs no torch, since the command line and the panel both read it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Generic, TypeVar

from ..assessment.records import Assessment, Position
from ..structures import Structure

if TYPE_CHECKING:
    from ..anatomy.ear import Ear
    from ..anatomy.slices import Captioned

PlanT = TypeVar("PlanT")


@dataclass(frozen=True, kw_only=True)
class Topic:
    """One part of an operation's section. The report, the terminal and the panel each lay it out in their own way."""

    title: str
    warning: str = ""
    """The report repeats it among what needs attention."""
    paragraphs: Sequence[str] = ()
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    pictures: Sequence[str] = ()
    """These are the subjects of some of the operation's pictures."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation(Generic[PlanT]):
    name: str
    title: str
    structures: tuple[Structure, ...]
    """It needs these besides the usual eight."""
    findings: tuple[str, ...]
    measurements: tuple[str, ...]
    """It asks for these rows of the two tables, besides those that every ear gets."""
    plan_type: type[PlanT]
    """A record holds the plan as this dataclass."""
    planning: str
    """This module has the functions `plan_of` and `pictures_of`. It is imported only when an ear is planned."""
    section: Callable[[PlanT], list[Topic]]
    caveat: str
    summary_cells: Callable[[PlanT], dict[str, object]]
    summary_columns: Callable[[Collection[str]], list[str]]
    """Given the columns that a batch's rows fill, it lists those of its own, in their order."""
    check_settings: Callable[[], object] = lambda: None
    """It refuses a fault in the user's own files before any work is done."""
    is_stored_with_the_ear: bool = False
    """The keys of its plan stand among the ear's own, and not under `operations`."""

    def plan(self, ear: "Ear", assessment: Assessment, chosen_entry_mm: Position | None) -> PlanT:
        """The user may have chosen where the drill enters, in the atlas frame."""
        plan: PlanT = resolve_name(self.planning).plan_of(ear, assessment, chosen_entry_mm)
        return plan

    def pictures(self, ear: "Ear", plan: PlanT) -> dict[str, "Captioned"]:
        """The plan's pictures, by their subjects."""
        return dict(resolve_name(self.planning).pictures_of(ear, plan))
