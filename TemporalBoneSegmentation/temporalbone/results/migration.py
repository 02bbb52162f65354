"""Bring what earlier releases stored up to date. Nothing else may parse what was written for people."""

import base64
import re
from html import unescape
from typing import Any

from ..options import BUNDLED
from ..reporting.figures import SOLID, Figure, Figures
from ..structures import Side
from ..support import first_release

_JPEG = r"data:image/jpeg;base64,([\w+/=]+)"


def upgraded(report: dict[str, Any]) -> dict[str, Any]:
    """Fill in the keys of `report.json` that have no default in the record. A key that is there always wins."""
    weights_sha256 = first_release.WEIGHTS_SHA256 if report["options"]["model"] == BUNDLED else None
    ears = {side: _upgraded_ear(ear) for side, ear in report["ears"].items()}
    return {"weights_sha256": weights_sha256} | report | {"ears": ears}


def _upgraded_ear(ear: dict[str, Any]) -> dict[str, Any]:
    unsure = [name for name, verdict in ear["structures"].items() if first_release.UNSURE_REASON in verdict["reason"]]
    volumes = {name: {"volume_mm3": verdict["volume_mm3"]} for name, verdict in ear["structures"].items()}
    # Nothing tells an earlier release's doubts from the limits of its scan, so all of them need attention.
    answers = {name: finding["present"] for name, finding in ear.get("findings", {}).items()}
    attention = [name for name, present in answers.items() if present]
    attention += [name for name, verdict in ear["structures"].items() if verdict["status"] != "good"]
    attention += [name for name, present in answers.items() if present is None]
    implied = {
        "attention": attention,
        "atlas_sha256": first_release.ATLAS_SHA256,
        "model_unsure_of": unsure,
        "model_drew": volumes,
        "judged": volumes,
    }
    measurements = {name: {"value": each.get("value_mm")} | each for name, each in ear["measurements"].items()}
    return implied | ear | {"measurements": measurements}


def figures_in_page(page: str, side: Side) -> Figures:
    """Up to release 0.4, a result held its pictures in `report.html` alone."""
    if section := re.search(f"<section><h2>{side.capitalize()} ear</h2>.*?</section>", page, re.S):
        # Up to release 0.3, each ear had a section, whose first picture was the 3D view.
        found = [_figure(*each) for each in re.findall(f'<img src="{_JPEG}" alt="([^"<>]*)">', section[0])]
        return Figures({SOLID if n == 0 else figure.caption.lower(): figure for n, figure in enumerate(found)})
    images = re.findall(f'<img data-ear="{side}" data-of="([^"<>]*)" src="{_JPEG}" alt="([^"<>]*)">', page)
    viewer = re.search(f'<script type="application/json" data-ear="{side}">([^<]*)</script>', page)
    return Figures({unescape(subject): _figure(*rest) for subject, *rest in images}, viewer[1] if viewer else "")


def _figure(jpeg: str, caption: str) -> Figure:
    return Figure(base64.b64decode(jpeg), unescape(caption))
