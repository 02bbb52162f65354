"""Export the ears of a result, each into a folder of its own that appears whole or not at all."""

import json
import math
import tempfile
from pathlib import Path

from ..errors import UserError
from ..options import MESH_FORMATS, ExportFormat
from ..progress import Progress, silent
from ..results.ear import Ear
from ..results.reopening import reopen
from ..results.report import FORMAT, PURPOSE, findings_of
from ..scans.dicom_index import choose_series, index_series
from ..structures import SIDES, Side

FLAGS_FILE = "{side}_{format}.json"


def export_result(
    result: Path,
    scan: Path,
    file_format: ExportFormat,
    output: Path,
    sides: tuple[Side, ...] = SIDES,
    series: str | None = None,
    scale: float = 1.0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Side]:
    """Write into `output/left` and `output/right`, beside any other formats there. Returns the sides written."""
    if not (math.isfinite(scale) and 0.01 <= scale <= 100):
        raise UserError("The scale must be from 0.01 to 100.")
    if scale != 1 and file_format not in MESH_FORMATS:
        raise UserError(f"A scale applies only to the mesh formats: {', '.join(MESH_FORMATS)}.")
    progress("Reading the result", 0.0)
    ears = [(ear, opened.series) for ear, opened in reopen(result, scan, sides, series)]
    if file_format == "dicom-seg" and ears[0][1] is None:
        raise UserError(
            "DICOM SEG refers to the source series, and this scan is not DICOM. Give the DICOM folder as the scan."
        )
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export.", dir=output) as name:
        staging = Path(name)
        for n, (ear, series_id) in enumerate(ears):
            progress(f"Exporting the {ear.pose.side} ear", (n + 0.5) / (len(ears) + 0.5))
            (folder := staging / ear.pose.side).mkdir()
            _write(ear, file_format, folder, scale, scan, series_id)
            files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
            flags = {
                "format": FORMAT,
                "purpose": PURPOSE,
                "side": ear.pose.side,
                "scale": scale,
                **findings_of(ear),
                "files": files,
            }
            (folder / FLAGS_FILE.format(side=ear.pose.side, format=file_format)).write_text(
                json.dumps(flags, indent=1) + "\n"
            )
        _publish(staging, output, overwrite)
    return [ear.pose.side for ear, _ in ears]


def _write(ear: Ear, file_format: ExportFormat, folder: Path, scale: float, scan: Path, series: str | None) -> None:
    """Each writer is imported when it is used: some need a package of their own."""
    from . import cardinalsim, fivrs, meshes, obj, stl, three_mf

    if file_format == "cardinalsim":
        cardinalsim.write_cardinalsim(ear, folder)
    elif file_format == "fivrs":
        fivrs.write_fivrs(ear, folder)
    elif file_format == "dicom-seg":
        from .dicom_seg import write_dicom_seg

        write_dicom_seg(ear, choose_series(index_series(scan), series)[0], folder)
    elif file_format == "glb":
        from .glb import write_glb

        write_glb(meshes.parts_of(ear, scale), ear.pose.side, folder)
    else:
        writer = {"stl": stl.write_stl, "obj": obj.write_obj, "3mf": three_mf.write_3mf}[file_format]
        writer(meshes.parts_of(ear, scale), ear.pose.side, folder)


def _publish(staging: Path, output: Path, overwrite: bool) -> None:
    moves = {path: output / path.relative_to(staging) for path in sorted(staging.rglob("*")) if path.is_file()}
    if not overwrite and any(target.exists() for target in moves.values()):
        raise UserError(
            "The output folder already holds an export of this format. Choose another folder, or use --overwrite."
        )
    for listing in [target for target in moves.values() if target.suffix == ".json" and target.exists()]:
        # What the earlier export wrote goes too, or a structure that the user has deleted since would live on.
        earlier = set(json.loads(listing.read_bytes())["files"])
        for path in [
            path for path in listing.parent.rglob("*") if path.relative_to(listing.parent).as_posix() in earlier
        ]:
            path.unlink()
    for path, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
