"""Export the ears of a result, each into a folder of its own. No file appears until all are complete."""

import json
import tempfile
from pathlib import Path

from ..errors import AlreadyThereError, UserError
from ..options import MESH_FORMATS, ExportFormat
from ..progress import Progress, silent
from ..results.ear import Ear
from ..results.report import FORMAT, PURPOSE, findings_of
from ..scans.dicom_index import choose_series, index_series


def export_ears(
    ears: list[Ear],
    file_format: ExportFormat,
    output: Path,
    scan: Path | None = None,
    scale: float = 1.0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> None:
    """Write into `output/left` and `output/right`, beside any other formats there. Only DICOM SEG needs `scan`."""
    if not 0.01 <= scale <= 100:
        raise UserError("The scale must be from 0.01 to 100.")
    if scale != 1 and file_format not in MESH_FORMATS:
        raise UserError(f"A scale applies only to the mesh formats: {', '.join(MESH_FORMATS)}.")
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export.", dir=output) as staging:
        for n, ear in enumerate(ears):
            side = ear.pose.side
            progress(f"Exporting the {side} ear", (n + 0.5) / (len(ears) + 0.5))
            (folder := Path(staging, side)).mkdir()
            _write(ear, file_format, folder, scale, scan)
            files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
            flags = {
                "format": FORMAT,
                "purpose": PURPOSE,
                "side": side,
                "scale": scale,
                **findings_of(ear),
                "files": files,
            }
            (folder / f"{side}_{file_format}.json").write_text(json.dumps(flags, indent=1) + "\n")
        _publish(Path(staging), output, overwrite)


def _write(ear: Ear, file_format: ExportFormat, folder: Path, scale: float, scan: Path | None) -> None:
    """Each writer is imported when it is used: some need a package of their own."""
    from . import cardinalsim, fivrs, meshes, obj, stl, three_mf

    if file_format == "cardinalsim":
        cardinalsim.write_cardinalsim(ear, folder)
    elif file_format == "fivrs":
        fivrs.write_fivrs(ear, folder)
    elif file_format == "dicom-seg":
        if scan is None or ear.series is None:
            raise UserError("DICOM SEG refers to the source series, and this scan is not DICOM. Give the DICOM folder.")
        from .dicom_seg import write_dicom_seg

        write_dicom_seg(ear, choose_series(index_series(scan), ear.series)[0], folder)
    elif file_format == "glb":
        from .glb import write_glb

        write_glb(meshes.parts_of(ear, scale), ear.pose.side, folder)
    else:
        writer = {"stl": stl.write_stl, "obj": obj.write_obj, "3mf": three_mf.write_3mf}[file_format]
        writer(meshes.parts_of(ear, scale), ear.pose.side, folder)


def _publish(staging: Path, output: Path, overwrite: bool) -> None:
    moves = {path: output / path.relative_to(staging) for path in sorted(staging.rglob("*")) if path.is_file()}
    if not overwrite and any(target.exists() for target in moves.values()):
        raise AlreadyThereError(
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
