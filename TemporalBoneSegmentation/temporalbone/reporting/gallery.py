"""Draw every figure that the page shows of an ear."""

from collections.abc import Iterator

import numpy as np

from ..ear import Ear
from ..findings.measurements import METHODS
from ..structures import BY_NAME, FACIAL_NERVE
from . import pictures
from .embedding import address_of
from .figures import SOLID, Figure, Figures
from .implant_plot import implant_plot
from .pictures import Captioned
from .plan_text import Part
from .solid import solid_picture
from .viewer import viewer_json

ELECTRODE = "the electrode"
ARRAYS = "the arrays"
PATH = ("along the path", "across the path")
MOST_BYTES = 4_500_000
"""For an ear. With two of them, the text and three.js, the page stays under 10 MB."""
_PLACE_MM = 24
_PLANES_OF_FINDINGS = {
    "superior canal dehiscence": "Pöschl",
    "cochlear ossification": "cochlear",
    "electrode": "cochlear",
}


def gallery_of(ear: Ear, entry: Part) -> Figures:
    """A finding's or a measurement's figure goes by its name, as does that of a structure's doubt."""
    drawn = dict([*_overviews(ear), *_places(ear, entry), *_measurements(ear), *_plan(ear, entry)])
    by_subject = {subject: Figure(address_of(picture), caption) for subject, (caption, picture) in drawn.items()}
    shown_twice = [name for name, each in entry["findings"].items() if "plane" in each and each["present"] is not False]
    taken = sum(len(figure.address) * (1 + (subject in shown_twice)) for subject, figure in by_subject.items())
    return Figures(ear.pose.side, by_subject, viewer_json(ear, entry, MOST_BYTES - taken))


def _overviews(ear: Ear) -> Iterator[tuple[str, Captioned]]:
    yield SOLID, (f"The {ear.pose.side} ear from the side", solid_picture(ear))
    if FACIAL_NERVE in ear.masks:
        for plane in FACIAL_NERVE.picture_planes:
            yield f"{FACIAL_NERVE.name}, {plane}", pictures.structure_slice(ear, FACIAL_NERVE, plane)


def _places(ear: Ear, entry: Part) -> Iterator[tuple[str, Captioned]]:
    for name, finding in entry["findings"].items():
        if finding["place_lps_mm"] and (finding["present"] is not False or "plane" in finding):
            plane = finding.get("plane") or _PLANES_OF_FINDINGS.get(name, "axial")
            yield name, pictures.place_slice(ear, finding["place_lps_mm"], plane, _PLACE_MM)
    for name, verdict in ear.structures.items():
        if verdict.status != "good" and verdict.place_lps_mm and ear.hu.grid.contains(verdict.place_lps_mm):
            structure = BY_NAME[name]
            yield (
                name,
                pictures.place_slice(ear, verdict.place_lps_mm, structure.picture_planes[0], structure.picture_mm),
            )


def _measurements(ear: Ear) -> Iterator[tuple[str, Captioned]]:
    for name, measurement in ear.measurements.items():
        if measurement.markup and len(measurement.markup.points_lps_mm) > 1:
            yield name, pictures.measurement_slice(ear, np.array(measurement.markup.points_lps_mm), METHODS[name].plane)


def _plan(ear: Ear, entry: Part) -> Iterator[tuple[str, Captioned]]:
    if ear.plan is None:
        return
    if electrode := ear.plan.electrode:
        yield ELECTRODE, pictures.electrode_picture(ear, np.array(electrode.line_lps_mm))
    if ear.plan.implant.arrays:
        yield ARRAYS, ("A dot for each contact, and a band where the deepest may lie", implant_plot(entry["implant"]))
    if path := ear.plan.implant.path:
        views = pictures.path_slices(ear, np.array(path.entry_lps_mm), np.array(path.target_lps_mm), path.drill_mm)
        yield from zip(PATH, views, strict=True)
