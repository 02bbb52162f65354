"""The one table of operations. The command line, the report, a batch's summary and the panel all read it."""

from collections.abc import Iterable
from typing import Any

from ..errors import UserError
from ..structures import STRUCTURES, Structure
from .cochlear_implant.operation import COCHLEAR_IMPLANT
from .operation import Operation

OPERATIONS: dict[str, Operation[Any]] = {each.name: each for each in (COCHLEAR_IMPLANT,)}


def operations_named(names: Iterable[str]) -> list[Operation[Any]]:
    """The operations come in the table's order, whatever that of the names."""
    if (wanted := set(names)) - OPERATIONS.keys():
        raise UserError(f"An operation must be one of: {', '.join(OPERATIONS)}.")
    return [operation for name, operation in OPERATIONS.items() if name in wanted]


def structures_for(operations: Iterable[Operation[Any]]) -> list[Structure]:
    needed = {structure for operation in operations for structure in operation.structures}
    return [structure for structure in STRUCTURES if structure in needed]
