"""The electrode arrays: those that ship, and those in the user's own file."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files import bundled, users_folder

FILE = "arrays.toml"
STRAIGHT = "straight"
PRE_CURVED = "pre-curved"
_LARGEST_FILE = 100_000
_LIMITS = {"length_mm": (5, 40), "contacts": (1, 64), "spacing_mm": (0.1, 5), "nominal_deg": (90, 720)}


@dataclass(frozen=True, kw_only=True)
class ElectrodeArray:
    maker: str = ""
    shape: str
    length_mm: float
    contacts: int
    spacing_mm: float
    nominal_deg: float | None = None
    """Where a pre-curved array ends in a cochlea of average size."""


def known_arrays() -> dict[str, ElectrodeArray]:
    """By name. One of the user's takes the place of one that ships under the same name."""
    own = users_folder() / FILE
    return read_arrays(bundled("Resources", "Configs", FILE)) | (read_arrays(own) if own.exists() else {})


def read_arrays(path: Path) -> dict[str, ElectrodeArray]:
    if path.stat().st_size > _LARGEST_FILE:
        raise UserError(f"Your {FILE} is larger than 100 kB.")
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"Your {FILE} is not TOML saved as UTF-8: {error}") from error
    for name, table in tables.items():
        if fault := _fault(table):
            raise UserError(f"In your {FILE}, the array '{name}' {fault}.")
    return {name: ElectrodeArray(**table) for name, table in tables.items()}


def _fault(table: Any) -> str:
    if not isinstance(table, dict):
        return "must be a table, with its name in square brackets"
    if table.get("shape") not in (STRAIGHT, PRE_CURVED):
        return f'needs the shape "{STRAIGHT}" or "{PRE_CURVED}"'
    numbers = [key for key in _LIMITS if key != "nominal_deg" or table["shape"] == PRE_CURVED]
    if unknown := [key for key in table if key not in ("maker", "shape", *numbers)]:
        return f"takes no {unknown[0]}; its settings are maker, shape, {', '.join(numbers)}"
    for key in numbers:
        low, high = _LIMITS[key]
        kinds = (int,) if key == "contacts" else (int, float)
        if type(table.get(key)) not in kinds or not low <= table[key] <= high:
            return f"needs {key} to be a {'whole ' * (key == 'contacts')}number from {low} to {high}"
    if (table["contacts"] - 1) * table["spacing_mm"] > table["length_mm"]:
        return "is shorter than its row of contacts"
    return "" if isinstance(table.get("maker", ""), str) else "needs its maker in quotes"
