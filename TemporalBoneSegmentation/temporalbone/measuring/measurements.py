"""Take every measurement of one ear, each with the flags of the structures that it rests on."""

from collections.abc import Callable, Iterator

import numpy as np

from ..atlas.atlas import Atlas
from ..geometry import Array, apply
from ..results.ear import Ear, Measurement
from ..structures import CAROTID, EAR_CANAL, INNER_EAR, NERVE, SINUS, STAPES, Structure
from . import bone
from .cochlea import Cochlea, duct_length_mm
from .nerve import centre_line_mm
from .surfaces import nearest_pair_mm, surface_mm

_COVER = "bone over superior canal"


def measure(ear: Ear, atlas: Atlas) -> dict[str, Measurement]:
    found = {name: _flagged(ear, rests_on, take) for name, rests_on, take in _methods(ear, atlas)}
    a, cover = found["cochlear A"], found[_COVER]
    length = None if a.value_mm is None else round(duct_length_mm(a.value_mm), 1)
    found["cochlear duct length"] = Measurement(length, a.status, a.reason, [])
    if cover.value_mm is not None and cover.value_mm < ear.voxel_mm.max():
        reason = "; ".join(filter(None, [cover.reason, "bone thinner than a voxel cannot be told from none"]))
        found[_COVER] = Measurement(cover.value_mm, "check", reason, cover.points_lps_mm)
    return found


def _methods(ear: Ear, atlas: Atlas) -> Iterator[tuple[str, tuple[Structure, ...], Callable[[], Array | None]]]:
    """Each measurement's name, its structures, and how to find the line whose length it is."""
    to_atlas = np.linalg.inv(ear.pose.atlas_to_patient)
    masks = {structure: mask.moved(to_atlas) for structure, mask in ear.masks.items()}
    surfaces, hu = {structure: surface_mm(mask) for structure, mask in masks.items()}, ear.hu.moved(to_atlas)
    cochlea = Cochlea.fitted(surfaces[INNER_EAR], atlas) if INNER_EAR in masks else None
    wall = cochlea.wall_mm() if cochlea else None

    def between(a: Array | None, b: Array | None) -> Array | None:
        return None if a is None or b is None or not len(a) or not len(b) else nearest_pair_mm(a, b)

    def ear_canal() -> Array | None:
        return surfaces[EAR_CANAL] if EAR_CANAL in surfaces else bone.ear_canal_wall_mm(hu)

    top_mm = atlas.landmarks_mm["top of superior canal"]
    yield "cochlear A", (INNER_EAR,), lambda: cochlea.a_mm() if cochlea else None
    yield "cochlear B", (INNER_EAR,), lambda: cochlea.b_mm() if cochlea else None
    yield "cochlear H", (INNER_EAR,), lambda: cochlea.h_mm() if cochlea else None
    yield "facial nerve length", (NERVE,), lambda: centre_line_mm(masks[NERVE])
    yield "facial nerve to cochlea", (NERVE, INNER_EAR), lambda: between(surfaces[NERVE], wall)
    yield "facial nerve to stapes", (NERVE, STAPES), lambda: between(surfaces[NERVE], surfaces[STAPES])
    yield "facial nerve to sigmoid sinus", (NERVE, SINUS), lambda: between(surfaces[NERVE], surfaces[SINUS])
    yield "cochlea to carotid", (INNER_EAR, CAROTID), lambda: between(wall, surfaces[CAROTID])
    yield "ear canal to sigmoid sinus", (SINUS,), lambda: between(ear_canal(), surfaces[SINUS])
    yield _COVER, (INNER_EAR,), lambda: bone.superior_canal_cover_mm(masks[INNER_EAR], hu, top_mm)


def _flagged(ear: Ear, rests_on: tuple[Structure, ...], take: Callable[[], Array | None]) -> Measurement:
    if missing := [structure.name for structure in rests_on if structure not in ear.masks]:
        return Measurement(None, "not measured", f"the {missing[0]} is not drawn", [])
    line = take()
    if line is None:
        return Measurement(
            None, "not measured", "the place where it is taken was not found, or lies outside the scan", []
        )
    doubts = [f"{s.name}: {ear.structures[s.name].reason}" for s in rests_on if ear.structures[s.name].status != "good"]
    length = round(float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum()), 2)
    points = apply(ear.pose.atlas_to_patient, line).round(2).tolist()
    return Measurement(length, "check" if doubts else "good", ". ".join(doubts), points)
