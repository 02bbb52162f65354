"""Export the ears of a result, each into a folder of its own. No file appears until all are complete."""

import json
from pathlib import Path

from ..ear import Ear
from ..errors import AlreadyThereError
from ..files import move, staging_folder
from ..planner import with_every_structure
from ..progress import Progress, silent
from ..reporting.report import FORMAT, PURPOSE, assessment_of
from ..results.locking import writing_to
from .formats import FORMATS, Export, check_export
from .processes import FILAMENT, PROCESSES


def export_ears(
    ears: list[Ear],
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
        for n, ear in enumerate(ears):
            side = ear.pose.side
            progress(f"Exporting the {side} ear", (n + 0.5) / (len(ears) + 0.5))
            (folder := staging / side).mkdir()
            ear = with_every_structure(ear) if chosen.for_drilling else ear
            chosen.write(Export(ear, folder, scale, scan, PROCESSES[process]))
            files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
            flags = {
                "format": FORMAT,
                "purpose": PURPOSE,
                "side": side,
                "scale": scale,
                **({"process": process} if chosen.for_drilling else {}),
                **assessment_of(ear),
                "own_segments": [segment.name for segment in ear.own_segments],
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
        for path in [
            path for path in listing.parent.rglob("*") if path.relative_to(listing.parent).as_posix() in earlier
        ]:
            path.unlink()
    for path, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        move(path, target)
