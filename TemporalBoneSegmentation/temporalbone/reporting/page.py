"""`report.html`: one page that needs no other file and no network. Only its viewer needs scripts."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from html import escape

from .. import __version__
from ..catalogue import caveat_of
from ..ear import Ear
from ..files import bundled
from ..structures import BY_NAME, FACIAL_NERVE, SIDES, Side
from .attention_page import attention_of
from .embedding import swatch_of
from .figures import SOLID, Figures
from .gallery import gallery_of
from .measurement_page import measurements_of
from .plan_page import plan_of
from .plan_text import Part
from .report import PURPOSE, assessment_of, status_text
from .shown import Shown, status_html
from .viewer import viewer_scripts

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_LIMITS = (
    "The chorda tympani, the jugular bulb and the dura are drawn only in a planned ear. "
    "Left and right come from the scan's header: "
    "a mirrored header cannot be detected. A status of good means that no check failed, not that the outline is right. "
    "The findings were measured on simulated disease, and have met no real diseased ear."
)


def page_of(ears: list[Ear], report: Part, earlier: Mapping[Side, Figures] | None = None) -> str:
    """`report` is the content of `report.json`. An ear of it that is not given is shown with its `earlier` figures."""

    def show(side: Side) -> Shown:
        ear = next((ear for ear in ears if ear.pose.side == side), None)
        if ear is None:
            return Shown(report["ears"][side], (earlier or {}).get(side, Figures(side)))
        entry = report["ears"][side] | assessment_of(ear)
        return Shown(entry, gallery_of(ear, entry))

    with ThreadPoolExecutor() as threads:
        shown = list(threads.map(show, filter(report["ears"].__contains__, SIDES)))
    return "".join([*_head(shown, report), *_body(shown, report), viewer_scripts(), "</html>\n"])


def style_sheet() -> str:
    return bundled("Resources", "Report", "page.css").read_text("utf-8")


def _head(ears: Sequence[Shown], report: Part) -> Iterator[str]:
    digests = dict.fromkeys(filter(None, (ear.entry["scan_digest"] for ear in ears)))
    name = " · ".join(filter(None, [report["label"], *(f"scan {digest}" for digest in digests)]))
    in_css = "".join(f"\\{ord(letter):06x}" for letter in name)
    yield '<!DOCTYPE html><html lang="en"><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>Temporal bone report {escape(name)}</title>"
    yield f'<style>{style_sheet()}@page {{ @bottom-left {{ content: "{in_css}"; font: 8pt sans-serif }} }}</style>'
    voxels = dict.fromkeys(" x ".join(f"{mm:.2g}" for mm in ear.entry["scan_voxel_mm"]) for ear in ears)
    yield f'<h1>Temporal bone report</h1><p class="name">{escape(name)}</p>'
    yield f"<p><b>{PURPOSE}</b> Voxels of {' and '.join(voxels)} mm. Made by temporalbone {__version__}.</p>"
    yield from (f"<p>{escape(note)}</p>" for note in report["notes"])


def _body(ears: Sequence[Shown], report: Part) -> Iterator[str]:
    yield "<h2>Needs attention</h2>"
    for ear in ears:
        yield from attention_of(ear)
    yield '<h2>Structures</h2><div class="columns">'
    for ear in ears:
        yield from _structures(ear)
    yield '</div><div class="screen">'
    for ear in ears:
        if ear.figures.viewer_json:
            yield f"<h2>{ear.title}: 3D model and slices</h2>{ear.figures.viewer_html()}"
    yield "</div><h2>Measurements</h2>"
    yield from measurements_of(ears)
    for ear in ears:
        if ear.entry.get("implant"):
            yield from plan_of(ear)
    model = caveat_of(report["options"]["model"])
    if digest := report["weights_sha256"]:
        model += f" Its weights have the SHA-256 {digest}."
    yield f"<h2>The model and its limits</h2><p><small>{escape(model)} {escape(_LIMITS)}</small></p>"


def _structures(ear: Shown) -> Iterator[str]:
    nerve = "".join(ear.figures.html(f"{FACIAL_NERVE.name}, {plane}") for plane in FACIAL_NERVE.picture_planes)
    yield f'<div class="ear"><div><h3>{ear.title}</h3>'
    yield f'<div class="overview">{ear.figures.html(SOLID)}{nerve}</div></div>'
    yield "<table><tr><th>Structure<th>Volume, mm³<th>Status"
    for name, verdict in ear.entry["structures"].items():
        text = status_text(verdict["status"], ear.entry.get("edited", {}).get(name), verdict["reviewed"])
        volume = f"{verdict['volume_mm3']:.1f}" if verdict["volume_mm3"] else ""
        yield f"<tr><td>{swatch_of(BY_NAME[name].colour)}{escape(name)}<td>{volume}"
        yield f"<td>{status_html(verdict['status'], text)}"
    yield "</table></div>"
