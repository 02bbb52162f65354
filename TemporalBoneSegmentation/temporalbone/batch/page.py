"""`summary.html`: the pictures and flags of every ear of a batch on one page. It names no input file."""

from html import escape
from pathlib import Path
from typing import cast
from urllib.parse import quote

from ..errors import UserError
from ..files import replacing
from ..reporting.figures import NERVE, SOLID
from ..reporting.report import PURPOSE
from ..results.folder import PAGE, read_figures
from ..structures import Side
from .listing import Row, doubtful_first, findings_in, flagged_in

BATCH_PAGE = "summary.html"
_HEAD = '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Temporal bone batch</title>'
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1e24; max-width: 70em; margin: 2em auto; padding: 0 1em }
section { display: flex; gap: .6em; align-items: start; border-top: 1px solid #ccd; padding: .8em 0 }
section { break-inside: avoid } img { width: 13em } h2 { font-size: 1.1em; margin: 0 0 .3em }
ul { margin: 0; padding-left: 1.2em } b { color: #8a4b00 } strong { color: #a3121b }
"""


def check_page(output: Path) -> None:
    if (output / BATCH_PAGE).exists():
        with (output / BATCH_PAGE).open("rb") as file:
            if file.read(len(_HEAD)) != _HEAD.encode():
                raise UserError(
                    f"The folder has a {BATCH_PAGE} that no batch wrote. Move it, or choose another folder."
                )


def write_page(output: Path, rows: list[Row]) -> None:
    check_page(output)
    ears = doubtful_first(rows)
    failed = [
        f"<li><strong>{escape(row['case'])} failed.</strong> {escape(row['reason'])}"
        for row in rows
        if row["status"] != "done"
    ]
    reviewed = sum(row.get("reviewed") == "yes" for row in ears)
    remarks = f"Ears: {len(ears)}, of which {reviewed} reviewed. The most doubtful come first, and the reviewed last."
    if len({row.get("weights_sha256") or None for row in ears}) > 1:
        remarks += " <strong>They were not all segmented with the same weights.</strong>"
    with replacing(output / BATCH_PAGE) as path, path.open("w", encoding="utf-8") as page:
        page.write(f"{_HEAD}<style>{_STYLE}</style><h1>Temporal bone batch</h1><p>{PURPOSE} {remarks}</p>")
        page.write(f"<ul>{''.join(failed)}</ul>")
        page.writelines(_section(output, row) for row in ears)
        page.write("</html>\n")


def _section(output: Path, row: Row) -> str:
    figures = read_figures(output / row["case"])[cast(Side, row["side"])].by_subject
    shown = [figures[subject] for subject in (SOLID, NERVE) if subject in figures]
    tag = "strong" if findings_in(row) else "b"
    flags = [f"<{tag}>Findings: {escape(row['findings'])}</{tag}>"] if row.get("findings", "none") != "none" else []
    flags += [escape(row["warnings"])] if row["warnings"] else []
    flags += [
        f"<b>{each.name}: {escape(row[f'{each.id}_status'])}</b>, {escape(row[f'{each.id}_reason'])}"
        for each in flagged_in(row)
    ]
    flags = flags or ["Every structure is good."]
    flags += [f"Edited: {escape(row['edited'])}"] if row.get("edited") else []
    flags += [f"Reviewed: {escape(row['reviewed'])}"] if row.get("reviewed", "no") != "no" else []
    link = f'<a href="{quote(row["case"])}/{PAGE}">{escape(row["case"])}</a>'
    return (
        "<section>"
        + "".join(f'<img src="{each.address}" alt="{escape(each.caption)}">' for each in shown)
        + f"<div><h2>{link}, {escape(row['side'])} ear</h2><ul>{''.join(f'<li>{flag}' for flag in flags)}</ul></div>"
        + "</section>"
    )
