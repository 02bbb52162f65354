from enum import StrEnum
from typing import Annotated

from typer import Option

from ..export.formats import FORMATS, check_export
from ..export.processes import FILAMENT, PROCESSES
from . import arguments, terminal

FormatName = StrEnum("FormatName", {name: name for name in FORMATS})  # type: ignore[misc]
ProcessName = StrEnum("ProcessName", {name: name for name in PROCESSES})  # type: ignore[misc]
_FILAMENT = ProcessName(FILAMENT.name)


def export(
    result: arguments.Result,
    scan: arguments.SegmentedScan,
    file_format: Annotated[FormatName, Option("--format")],
    output: arguments.Output,
    side: arguments.Side = "both",
    series: arguments.SegmentedSeries = None,
    scale: Annotated[float, Option(help="Enlarge the meshes, for printing.")] = 1.0,
    process: Annotated[ProcessName, Option(help="How the format 'print' will be printed.")] = _FILAMENT,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Write models for printing, simulator files or DICOM SEG, into a folder for each side."""
    check_export(file_format.value, scale, process.value)
    from ..export.exporting import export_result

    with terminal.progress_bar() as progress:
        sides = export_result(
            result, scan, file_format.value, output, side, series, scale, process.value, overwrite, progress
        )
    terminal.say(
        f"Exported: {' and '.join(sides)}. The .json file beside each export holds its flags and measurements."
    )
