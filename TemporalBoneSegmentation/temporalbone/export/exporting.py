"""Export the ears of a result, each into a folder of its own. No file appears until all are complete."""

import json
from os import PathLike
from pathlib import Path

from ..errors import AlreadyThereError
from ..options import Options, SideChoice
from ..results.locking import writing_to
from ..results.record import FORMAT, PURPOSE
from ..results.reopening import reopen
from ..results.result import EarResult
from ..segmentation.labeller import with_structures
from ..structures import PLANNING_STRUCTURES, Side
from ..support.files import move, staging_folder
from ..support.progress import Progress, silent
from .formats import FORMATS, Export, check_export
from .processes import FILAMENT, PROCESSES

# The file beside an export has the keys of the ear's record, but for these.
_ABOUT_THE_SCAN = ("landmarks_lps_mm", "atlas_sha256", "atlas_to_lps", "atlas_fit", "scan_voxel_mm", "to_hu", "series")
_ABOUT_THE_MODEL = ("model_drew", "model_unsure_of", "inferred", "inferred_at_mm", "ear_canal_wall_mm")


def export_result(
    folder: str | PathLike[str],
    scan: str | PathLike[str],
    file_format: str,
    output: str | PathLike[str],
    side: SideChoice = "both",
    series: str | None = None,
    scale: float = 1.0,
    process: str = FILAMENT.name,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Side]:
    """Export a result folder as it has been edited. It returns the sides that were written."""
    check_export(file_format, scale, process)
    ears = reopen(Path(folder), Path(scan), Options(side).sides, series)
    export_ears(ears, file_format, Path(output), Path(scan), scale, overwrite, progress, process)
    return [each.ear.side for each in ears]


def export_ears(
    ears: list[EarResult],
    file_format: str,
    output: Path,
    scan: Path | None = None,
    scale: float = 1.0,
    overwrite: bool = False,
    progress: Progress = silent,
    process: str = FILAMENT.name,
) -> None:
    """Write into `output/left` and `output/right`, beside any other formats there. Only DICOM SEG needs `scan`."""
    check_export(file_format, scale, process)
    chosen = FORMATS[file_format]
    with writing_to(output), staging_folder(output, "export") as staging:
        for n, result in enumerate(ears):
            side = result.ear.side
            progress(f"Exporting the {side} ear", (n + 0.5) / (len(ears) + 0.5))
            (folder := staging / side).mkdir()
            if chosen.for_drilling:
                result = result.with_ear(with_structures(result.ear, PLANNING_STRUCTURES), result.record.operations)
            chosen.write(Export(result.ear, result.record, folder, scale, scan, PROCESSES[process]))
            left_out = (*_ABOUT_THE_SCAN, *_ABOUT_THE_MODEL)
            files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
            flags = {
                "format": FORMAT,
                "purpose": PURPOSE,
                "side": side,
                "scale": scale,
                **({"process": process} if chosen.for_drilling else {}),
                **{key: value for key, value in result.record.to_json().items() if key not in left_out},
                "own_segments": [segment.name for segment in result.ear.own_segments],
                "files": files,
            }
            (folder / f"{side}_{file_format}.json").write_text(json.dumps(flags, indent=1) + "\n")
        _publish(staging, output, overwrite)


def _publish(staging: Path, output: Path, overwrite: bool) -> None:
    moves = {path: output / path.relative_to(staging) for path in sorted(staging.rglob("*")) if path.is_file()}
    if not overwrite and any(target.exists() for target in moves.values()):
        raise AlreadyThereError(
            "The output folder already holds an export of this format. Choose another folder, or use --overwrite."
        )
    for listing in [target for target in moves.values() if target.suffix == ".json" and target.exists()]:
        # What the earlier export wrote goes too, or a structure that the user has deleted since would live on.
        earlier = set(json.loads(listing.read_bytes())["files"])
        for path in list(listing.parent.rglob("*")):
            if path.relative_to(listing.parent).as_posix() in earlier:
                path.unlink()
    for path, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        move(path, target)
