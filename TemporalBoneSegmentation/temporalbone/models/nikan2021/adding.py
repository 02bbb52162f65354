"""Add the released model to this computer, by download or from a folder. Only a user's request leads here."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from ...errors import UserError
from ...support.files import replacing
from ...support.progress import Progress, portion, silent
from .conversion import import_checkpoint
from .files import FILES, NAME, ReleasedFile, added_folder, missing_package


def add_released_model(
    source: Path | None = None, progress: Progress = silent, files: Sequence[ReleasedFile] = FILES
) -> Path:
    """Files that are already there and sound are kept, so a broken download resumes with the file that it was on."""
    folder = added_folder()
    folder.mkdir(parents=True, exist_ok=True)
    for n, file in enumerate(files):
        if (folder / file.name).is_file() and file.matches(folder / file.name):
            continue
        with replacing(folder / file.name) as path:
            if source is None:
                _download(file, path, portion(progress, n / len(files), (n + 1) / len(files)))
            elif found := next(source.rglob(file.name), None):
                shutil.copyfile(found, path)
            else:
                needed = ", ".join(each.name for each in files)
                raise UserError(f"The folder lacks {file.name}. It needs: {needed}.")
            if not file.matches(path):
                raise UserError(
                    f"{file.name} does not match its checksum: it is damaged or another file. Get it again."
                )
    import_checkpoint(folder).save(folder, torch.float32)
    return folder


@dataclass
class _ProgressBar:
    """What pooch takes for a progress bar."""

    stage: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress(self.stage, min(1.0, self.done / self.total) if self.total else 0.0)

    def reset(self) -> None:
        self.done = 0

    close = reset


def _download(file: ReleasedFile, path: Path, progress: Progress) -> None:
    try:
        import pooch
        import requests
    except ImportError as error:
        raise missing_package(error) from error

    downloader = pooch.HTTPDownloader(_ProgressBar(f"Downloading {file.name}", progress), chunk_size=2**18, timeout=30)
    try:
        downloader(f"{file.folder_url}/{file.name}", str(path), None)
    except requests.RequestException as error:
        raise UserError(
            f"{file.name} could not be downloaded. Check the connection and try again, or fetch the files on another "
            f"computer and add them with: temporalbone models add {NAME} --from FOLDER"
        ) from error
