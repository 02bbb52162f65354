"""`summary.html`: the pictures and flags of every ear of a batch on one page. It names no input file."""

from pathlib import Path

from ..errors import UserError
from ..reporting.figures import NERVE, SOLID, Figure
from ..reporting.templates import filled
from ..results.folder import read_figures
from ..support.files import replacing
from .listing import ListedEar, Row, doubtful_first

BATCH_PAGE = "summary.html"
_HEAD = b'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Temporal bone batch</title>'


def check_page(output: Path) -> None:
    if not (output / BATCH_PAGE).exists():
        return
    with (output / BATCH_PAGE).open("rb") as file:
        if file.read(len(_HEAD)) != _HEAD:
            raise UserError(f"The folder has a {BATCH_PAGE} that no batch wrote. Move it, or choose another folder.")


def write_page(output: Path, rows: list[Row]) -> None:
    def pictures_of(ear: ListedEar) -> list[Figure]:
        figures = read_figures(output / ear.case, ear.side, only=(SOLID, NERVE)).by_subject
        return [figures[subject] for subject in (SOLID, NERVE) if subject in figures]

    check_page(output)
    failed = [row for row in rows if row["status"] != "done"]
    with replacing(output / BATCH_PAGE) as path, path.open("w", encoding="utf-8") as page:
        page.writelines(filled("batch.html", ears=doubtful_first(rows), failed=failed, pictures_of=pictures_of))
