"""The table of export formats, which the command line and the panel both read. It needs only the standard library."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..errors import UserError
from .processes import FILAMENT, PRINT_SCALES, PROCESSES, Process

if TYPE_CHECKING:
    from ..anatomy.ear import Ear
    from ..results.record import EarRecord


@dataclass(frozen=True, eq=False)
class Export:
    """What a writer is given."""

    ear: "Ear"
    record: "EarRecord"
    folder: Path
    scale: float
    scan: Path | None
    process: Process


@dataclass(frozen=True, kw_only=True)
class Format:
    title: str
    writer: str
    """A function of an `Export` in this package, as 'module:name'. Some need packages of their own, so it is
    imported only when it is used."""
    scalable: bool = False
    needs_dicom: bool = False
    """It refers to the files of the source series."""
    for_drilling: bool = False
    """It depends on the process, and needs the structures for planning."""

    def write(self, export: Export) -> None:
        resolve_name(f"{__package__}.{self.writer}")(export)


FORMATS = {
    "stl": Format(title="STL", writer="stl:write_stl", scalable=True),
    "obj": Format(title="OBJ", writer="obj:write_obj", scalable=True),
    "glb": Format(title="GLB", writer="glb:write_glb", scalable=True),
    "3mf": Format(title="3MF", writer="three_mf:write_3mf", scalable=True),
    "cardinalsim": Format(title="CardinalSim", writer="cardinalsim:write_cardinalsim"),
    "fivrs": Format(title="FIVRS", writer="fivrs:write_fivrs"),
    "dicom-seg": Format(title="DICOM SEG", writer="dicom_seg:write_dicom_seg", needs_dicom=True),
    "print": Format(
        title="Print for drilling", writer="printing.writing:write_print", scalable=True, for_drilling=True
    ),
    "departures": Format(title="Departures from a healthy ear", writer="departures:write_departures"),
}


def check_export(file_format: str, scale: float, process: str) -> None:
    if file_format not in FORMATS:
        raise UserError(f"The format must be one of: {', '.join(FORMATS)}.")
    chosen = FORMATS[file_format]
    low, high = PRINT_SCALES if chosen.for_drilling else (0.01, 100)
    if not low <= scale <= high:
        raise UserError(f"The scale must be from {low:g} to {high:g}.")
    if scale != 1 and not chosen.scalable:
        scalable = [name for name, each in FORMATS.items() if each.scalable]
        raise UserError(f"A scale applies only to the mesh formats: {', '.join(scalable)}.")
    if process not in PROCESSES:
        raise UserError(f"The process must be one of: {', '.join(PROCESSES)}.")
    if process != FILAMENT.name and not chosen.for_drilling:
        raise UserError("A process applies only to the format print.")
