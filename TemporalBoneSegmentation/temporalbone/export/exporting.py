"""Export the ears of a result, each into a folder of its own. No file appears until all are complete."""

import json
import tempfile
from pathlib import Path

from ..ear import Ear
from ..errors import AlreadyThereError, UserError
from ..progress import Progress, silent
from ..reporting.report import FORMAT, PURPOSE, assessment_of
from .formats import FORMATS, Export


def export_ears(
    ears: list[Ear],
    file_format: str,
    output: Path,
    scan: Path | None = None,
    scale: float = 1.0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> None:
    """Write into `output/left` and `output/right`, beside any other formats there. Only DICOM SEG needs `scan`."""
    if not 0.01 <= scale <= 100:
        raise UserError("The scale must be from 0.01 to 100.")
    if file_format not in FORMATS:
        raise UserError(f"The format must be one of: {', '.join(FORMATS)}.")
    if scale != 1 and not FORMATS[file_format].scalable:
        scalable = [name for name, each in FORMATS.items() if each.scalable]
        raise UserError(f"A scale applies only to the mesh formats: {', '.join(scalable)}.")
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export.", dir=output) as staging:
        for n, ear in enumerate(ears):
            side = ear.pose.side
            progress(f"Exporting the {side} ear", (n + 0.5) / (len(ears) + 0.5))
            (folder := Path(staging, side)).mkdir()
            FORMATS[file_format].write(Export(ear, folder, scale, scan))
            files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
            flags = {
                "format": FORMAT,
                "purpose": PURPOSE,
                "side": side,
                "scale": scale,
                **assessment_of(ear),
                "own_segments": [segment.name for segment in ear.own_segments],
                "files": files,
            }
            (folder / f"{side}_{file_format}.json").write_text(json.dumps(flags, indent=1) + "\n")
        _publish(Path(staging), output, overwrite)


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
