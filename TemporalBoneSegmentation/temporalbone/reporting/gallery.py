"""Draw every figure that the page shows of an ear."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..anatomy.ear import Ear
from ..anatomy.slices import Captioned
from ..assessment.findings.table import FINDINGS
from ..assessment.measurements.table import METHODS
from ..imaging.jpeg import address_of, jpeg_of
from ..results.record import EarRecord
from ..results.result import EarResult
from ..structures import BY_NAME, FACIAL_NERVE, Side
from . import pictures
from .figures import SOLID, Figure, Figures
from .solid import solid_picture
from .viewer import viewer_json

MOST_BYTES = 4_500_000  # An ear takes no more. With two of them, the text and three.js, the page stays under 10 MB.
_PLACE_MM = 24


def galleries_of(results: Sequence[EarResult]) -> dict[Side, Figures]:
    with ThreadPoolExecutor() as threads:
        return dict(zip((each.ear.side for each in results), threads.map(_gallery_of, results), strict=True))


def _gallery_of(result: EarResult) -> Figures:
    """A finding's or a measurement's figure goes by its name, as does that of a structure's doubt."""
    ear, record = result.ear, result.record
    drawn = dict([*_overviews(ear), *_places(ear, record), *_measurements(ear, record)])
    for operation in record.operations:
        drawn |= operation.pictures(ear, record.plan_for(operation))
    by_subject = {subject: Figure(jpeg_of(picture), caption) for subject, (caption, picture) in drawn.items()}
    shown_twice = record.checklist.keys() & record.attention
    taken = sum(len(address_of(each.jpeg)) * (1 + (subject in shown_twice)) for subject, each in by_subject.items())
    return Figures(by_subject, viewer_json(ear, record, MOST_BYTES - taken))


def _overviews(ear: Ear) -> Iterator[tuple[str, Captioned]]:
    yield SOLID, (f"The {ear.side} ear from the side", solid_picture(ear))
    if FACIAL_NERVE in ear.masks:
        for plane in FACIAL_NERVE.picture_planes:
            yield f"{FACIAL_NERVE.name}, {plane}", pictures.structure_slice(ear, FACIAL_NERVE, plane)


def _places(ear: Ear, record: EarRecord) -> Iterator[tuple[str, Captioned]]:
    for name, said in {**record.needing_attention, **record.checklist}.items():
        if not said.place_lps_mm or not ear.scan.hu_in_patient.grid.contains(said.place_lps_mm):
            continue
        if structure := BY_NAME.get(name):
            yield name, pictures.place_slice(ear, said.place_lps_mm, structure.picture_planes[0], structure.picture_mm)
        else:
            yield name, pictures.place_slice(ear, said.place_lps_mm, FINDINGS[name].plane, _PLACE_MM)


def _measurements(ear: Ear, record: EarRecord) -> Iterator[tuple[str, Captioned]]:
    for name, measurement in record.measurements.items():
        if len(measurement.points_lps_mm) > 1:
            yield name, pictures.measurement_slice(ear, np.array(measurement.points_lps_mm), METHODS[name].plane)
