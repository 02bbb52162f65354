from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from ..errors import UserError
from ..options import Options
from . import arguments, terminal


def segment(
    scan: Annotated[
        Path, Argument(help="A NRRD, NIfTI or MetaImage file, or a DICOM folder, zip or file.", readable=False)
    ],
    output: arguments.Output,
    side: arguments.Side = "both",
    landmarks: arguments.Landmarks = None,
    model: arguments.Model = "bundled",
    atlas: arguments.Atlas = None,
    overlap: arguments.Overlap = None,
    no_island_removal: arguments.NoIslandRemoval = False,
    grid: arguments.Grid = "fine",
    series: arguments.Series = None,
    device: arguments.Device = "auto",
    plan: arguments.Plan = False,
    operations: arguments.Operations = None,
    label: arguments.Label = None,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Find the ears in a CT, and write a segmentation of each and a report."""
    from ..atlas.landmarks import read_landmarks
    from ..results.folder import REPORT, check_destination, write_result
    from ..results.locking import writing_to
    from ..results.record import checked_label
    from ..scans.image_files import read_ahead

    label = checked_label(label or "")
    check_destination(output, overwrite)
    landmarks_mm = read_landmarks(landmarks) if landmarks else None
    with writing_to(output):
        with terminal.progress_bar() as progress, ThreadPoolExecutor(1) as meanwhile:
            # Unpacking an image file takes the core that importing torch leaves idle.
            reading = read_ahead(scan, meanwhile) if series is None else None
            from ..pipeline import Segmenter

            planned = tuple(map(str, operations or ()))
            options = Options(side, model, atlas, overlap, not no_island_removal, grid, device, plan, planned)
            segmenter = Segmenter(options)
            try:
                result = segmenter.segment(reading.result() if reading else scan, landmarks_mm, series, progress)
            except UserError as error:
                if (output / REPORT).exists():
                    raise UserError(
                        f"{error} The output folder still holds its earlier result, which is not of this run."
                    ) from error
                raise
        write_result(replace(result, label=label), output, overwrite)
    terminal.show(result)
