"""The table of export formats, which the command line and the panel both read. It needs only the standard library."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..ear import Ear


@dataclass(frozen=True, eq=False)
class Export:
    """What a writer is given."""

    ear: "Ear"
    folder: Path
    scale: float
    scan: Path | None


@dataclass(frozen=True, kw_only=True)
class Format:
    title: str
    writer: str
    """A function of an `Export` in this package, as 'module:name'. Some need packages of their own, so it is
    imported only when it is used."""
    scalable: bool = False
    needs_dicom: bool = False
    """It refers to the files of the source series."""

    def write(self, export: Export) -> None:
        resolve_name(f"{__package__}.{self.writer}")(export)


# A saved scene holds the chosen format's position here, so a new one goes at the end.
FORMATS = {
    "stl": Format(title="STL", writer="stl:write_stl", scalable=True),
    "obj": Format(title="OBJ", writer="obj:write_obj", scalable=True),
    "glb": Format(title="GLB", writer="glb:write_glb", scalable=True),
    "3mf": Format(title="3MF", writer="three_mf:write_3mf", scalable=True),
    "cardinalsim": Format(title="CardinalSim", writer="cardinalsim:write_cardinalsim"),
    "fivrs": Format(title="FIVRS", writer="fivrs:write_fivrs"),
    "dicom-seg": Format(title="DICOM SEG", writer="dicom_seg:write_dicom_seg", needs_dicom=True),
}
