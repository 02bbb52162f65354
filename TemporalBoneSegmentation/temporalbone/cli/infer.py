from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import UserError
from ..models.nikan2021 import files as release
from ..support.files import replacing
from . import arguments, terminal

_SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".mha")


def infer(
    scan: Annotated[
        Path, Option("--input", "-i", metavar="ALIGNED", help="A volume aligned to the authors' atlas.", readable=False)
    ],
    labels: Annotated[Path, Option("--output", "-o", metavar="LABELS", help="The label volume to write.")],
    resampled: Annotated[Path | None, Option("--resampled", "-r", help="Also write the resampled input.")] = None,
    model: arguments.Model = release.NAME,
    no_island_removal: arguments.NoIslandRemoval = False,
    device: arguments.Device = "auto",
    overwrite: arguments.Overwrite = False,
) -> None:
    """Label an aligned volume, as the authors' container does."""
    outputs = {path: _suffix(path) for path in (labels, resampled) if path}
    if len({path.resolve() for path in (scan, labels, resampled) if path}) < 2 + bool(resampled):
        raise UserError("The input, the labels and the resampled volume need three different file names.")
    if not overwrite and any(path.exists() for path in outputs):
        raise UserError("An output file already exists. Choose another name, or replace it with --overwrite.")
    from ..imaging.itk import write_volume
    from ..options import Options
    from ..scans.reading import read_scan
    from .aligned import label_aligned

    with terminal.progress_bar() as progress, ExitStack() as stack:
        options = Options(model=model, remove_islands=not no_island_removal, device=device)
        volumes = label_aligned(read_scan(scan), options, progress)
        for (path, suffix), volume in zip(outputs.items(), volumes, strict=False):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_volume(volume, stack.enter_context(replacing(path)), suffix)


def _suffix(path: Path) -> str:
    for suffix in _SUFFIXES:
        if path.name.lower().endswith(suffix):
            return suffix
    raise UserError(f"An output file's name must end in one of: {', '.join(_SUFFIXES)}.")
