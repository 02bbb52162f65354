from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import UserError
from ..support.files import new_folder, replacing
from . import arguments, terminal

_SCAN = "simulated-ct.nrrd"
_PICTURE = "demo.png"


def demo(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", show_default="a new temporalbone-demo folder")
    ] = None,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Segment a scan simulated from the bundled atlas, and save a picture."""
    from ..imaging.itk import write_volume
    from ..pipeline import Segmenter
    from ..reporting.pictures import overview
    from ..results.folder import check_destination, write_result
    from ..scans.scan import Scan
    from ..simulation.sample_scan import sample_scan

    output = output or new_folder("temporalbone-demo")
    check_destination(output, overwrite)
    if not overwrite and any((output / name).exists() for name in (_SCAN, _PICTURE)):
        raise UserError(
            "The output folder already holds a demo. Choose another folder, or replace it with --overwrite."
        )
    terminal.say(
        "This scan is simulated from the bundled atlas. It is no patient's, and it is an easy case for the model."
    )
    with terminal.progress_bar() as progress:
        scan = sample_scan("left")
        result = Segmenter().segment(Scan(scan), progress=progress)
    write_result(result, output, overwrite)
    with replacing(output / _SCAN) as scan_path, replacing(output / _PICTURE) as picture_path:
        write_volume(scan, scan_path)
        overview(result.ears["left"].ear, "Left ear, simulated from the bundled atlas").save(picture_path, "PNG")
    terminal.show(result)
    terminal.say(f"The picture is {output / _PICTURE}. The scan and its segmentation, beside it, open in 3D Slicer.")
