"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..models.catalogue import NAMED
from ..operations.table import OPERATIONS
from ..options import DEFAULT_OPERATION, DeviceChoice, GridChoice, SideChoice

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.", readable=False)]
Side = Annotated[SideChoice, Option(help="Which ears.")]
Landmarks = Annotated[
    Path | None,
    Option(metavar="FILE", help="Three or more named landmarks of one ear (.mrk.json or .fcsv).", readable=False),
]
Model = Annotated[str, Option(metavar="NAME|DIR", help=f"{', '.join(NAMED)}, or a model folder.")]
Atlas = Annotated[
    str | None,
    Option(
        metavar="NAME|DIR", help="A name, or a folder with a micro-CT and its landmarks.", show_default="the model's"
    ),
]
Overlap = Annotated[
    int | None, Option(metavar="VOXELS", min=0, help="The windows' border.", show_default="the model's")
]
NoIslandRemoval = Annotated[bool, Option("--no-island-removal", help="Keep stray islands.")]
Grid = Annotated[
    GridChoice, Option(help="'fine' is cropped to the ear and as fine as the model; 'scan' is the scan's own.")
]
Series = Annotated[
    str | None, Option(metavar="ID", help="A DICOM series' number or UID.", show_default="the best for the ear")
]
Device = Annotated[DeviceChoice, Option(help="Where the network runs.")]
Plan = Annotated[
    bool, Option("--plan", help="Add five further structures, the pre-operative checklist and the plan of an implant.")
]
OperationName = StrEnum("OperationName", {name: name for name in OPERATIONS})  # type: ignore[misc]
Operations = Annotated[
    list[OperationName] | None,
    Option(
        "--operation", help="Plan this operation. It may be repeated.", show_default=f"{DEFAULT_OPERATION}, with --plan"
    ),
]
Label = Annotated[
    str | None,
    Option(metavar="TEXT", help="Words of your own to head the report. They are stored, so name no patient."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]
Result = Annotated[Path, Argument(metavar="DIR", help="A folder that 'segment' wrote, edited or not.", readable=False)]
SegmentedScan = Annotated[Path, Option(help="The scan that was segmented.", readable=False)]
SegmentedSeries = Annotated[str | None, Option(metavar="ID", help="A DICOM series.", show_default="the one segmented")]
