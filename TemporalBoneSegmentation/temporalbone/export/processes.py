"""What each way of printing can make. It needs only the standard library."""

from dataclasses import dataclass

PRINT_SCALES = (0.5, 4.0)


@dataclass(frozen=True, kw_only=True)
class Process:
    name: str
    thinnest_mm: float
    """The thinnest wall that it makes, measured on the print."""
    drains: bool
    """Closed cells need drains, since liquid would stay in them."""


FILAMENT = Process(name="filament", thinnest_mm=0.8, drains=False)  # Its wall is two lines from the usual nozzle.
RESIN = Process(name="resin", thinnest_mm=0.4, drains=True)
PROCESSES = {process.name: process for process in (FILAMENT, RESIN)}
