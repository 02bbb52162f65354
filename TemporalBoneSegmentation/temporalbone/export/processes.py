"""What each way of printing can make. It needs only the standard library."""

from dataclasses import dataclass

PRINT_SCALES = (0.5, 4.0)


@dataclass(frozen=True, kw_only=True)
class Process:
    name: str
    thinnest_mm: float
    """Of a wall, as it is printed."""
    drains: bool
    """Liquid would stay in a closed cell."""


FILAMENT = Process(name="filament", thinnest_mm=0.8, drains=False)
"""Two lines from the usual nozzle."""
RESIN = Process(name="resin", thinnest_mm=0.4, drains=True)
PROCESSES = {process.name: process for process in (FILAMENT, RESIN)}
