"""What the page's viewer needs: an ear's surfaces, the scan around it, and three.js from the trimesh package."""

import base64
import json
import re
import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from skimage.measure import marching_cubes

from ..anatomy.bone import Bone
from ..anatomy.ear import Ear
from ..anatomy.slices import WINDOW_HU
from ..imaging.geometry import Array, Bounds, Volume, apply, rotation
from ..imaging.jpeg import address_of
from ..imaging.resampling import inside, smooth
from ..operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from ..results.record import EarRecord
from ..structures import BONE_COLOUR, DURA, EAR_CANAL

# This box lies in the atlas frame. The scan beyond it, with the pinna and the face, stays out of the page.
_SLICED = Bounds((-30, -18, -25), (22, 36, 15))
_MOST_VOXELS = 3_000_000
_COARSENESSES = (1, 2, 4)
_STEPS_PER_MM = 200
_BONE_SPACING_MM = 1.1
_SPACINGS_MM = ((25, 0.16), (500, 0.32), (np.inf, 0.63))  # Each spacing serves a structure of up to so many mm³.
_MOST_VERTICES = 40_000
_LEVEL = 0.46  # A surface lies a little under one half, since blurring shrinks what is thin.


def viewer_json(ear: Ear, record: EarRecord, most_bytes: int) -> str:
    """The viewer's data are as fine as fits in so many bytes. A noisy scan or a large dura takes more room."""
    for coarseness in _COARSENESSES:
        text = json.dumps(_data(ear, record, coarseness), separators=(",", ":"))
        if len(text) <= most_bytes:
            return text
    return ""


def _data(ear: Ear, record: EarRecord, coarseness: float) -> dict[str, Any]:
    """All places are in mm from the middle of the ear, along the patient's axes."""
    pose = ear.atlas_to_patient
    middle_mm = apply(pose, _SLICED.centre_mm)
    bone = _surface(_bone(ear), middle_mm, _MOST_VERTICES / coarseness)
    parts = [{"name": "bone", "colour": BONE_COLOUR, "opacity": 0.25, **bone}]
    for structure, mask in ear.masks.items():
        verdict = record.structures[structure.name]
        spacing_mm = next(spacing for most_mm3, spacing in _SPACINGS_MM if verdict.volume_mm3 < most_mm3)
        parts.append(
            {
                "name": structure.name,
                "colour": structure.colour,
                "hidden": structure in (DURA, EAR_CANAL),
                "flagged": verdict.status != "good",
                "place": (np.array(verdict.place_lps_mm or middle_mm) - middle_mm).round(2).tolist(),
                **_surface(_blurred(mask, spacing_mm), middle_mm, _MOST_VERTICES / coarseness**2),
            }
        )
    data = {
        "parts": [part for part in parts if "faces" in part],
        "stepsPerMm": _STEPS_PER_MM,
        "eye": (pose[:3, :3] @ rotation((0, 12, -8)) @ (-1, 0, 0)).round(3).tolist(),
        "start": (apply(pose, ear.atlas.landmarks_mm["oval window"]) - middle_mm).round(2).tolist(),
        "scan": _scan(ear, middle_mm, _MOST_VOXELS / coarseness**2),
    }
    if (plan := record.plan_for(COCHLEAR_IMPLANT)) and (path := plan.implant.path):
        ends_mm = np.array([path.entry_lps_mm, path.target_lps_mm]) - middle_mm
        data["path"] = {"ends": ends_mm.round(2).tolist(), "width": path.drill_mm, "feasible": path.feasible}
    return data


def _blurred(mask: Volume, spacing_mm: float) -> Volume:
    steps = np.maximum(1, spacing_mm / 2 // mask.grid.spacing_mm).astype(int).tolist()
    fewer = mask.crop(tuple(slice(None, None, step) for step in steps))
    return smooth(fewer.padded(4), np.maximum(spacing_mm / 2, 0.7 * fewer.grid.spacing_mm), spacing_mm)


def _bone(ear: Ear) -> Volume:
    envelope = Bone(ear.scan).envelope(_SLICED.grid(_BONE_SPACING_MM))
    return smooth(envelope.moved(ear.atlas_to_patient).padded(2), 0.9 * _BONE_SPACING_MM)


def _surface(field: Volume, middle_mm: Array, most_vertices: float) -> dict[str, Any]:
    """A field that is too small has no surface. One that is too large for the page is taken more coarsely."""
    if not field.array.min() < _LEVEL < field.array.max():
        return {}
    vertices, faces, *_ = marching_cubes(field.array, _LEVEL)
    if len(vertices) > most_vertices:
        return _surface(_halved(field), middle_mm, most_vertices)
    steps = ((apply(field.index_to_mm, vertices) - middle_mm) * _STEPS_PER_MM).round().clip(-32768, 32767)
    faces = faces[:, ::-1] if np.linalg.det(field.index_to_mm) > 0 else faces
    return {"vertices": _base64_of(steps.astype("<i2")), "faces": _base64_of(faces.astype("<u2"))}


def _halved(volume: Volume) -> Volume:
    """Halve the number of voxels along the finest axes."""
    finest_mm = volume.grid.spacing_mm.min()
    return smooth(volume, 0.6 * finest_mm, 2.01 * finest_mm)


def _base64_of(array: Array) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _scan(ear: Ear, middle_mm: Array, most_voxels: float) -> dict[str, Any]:
    """The scan's own voxels, as one picture with the slices in rows."""
    region = _SLICED.grid(1.0).moved(ear.atlas_to_patient)
    hu = ear.scan.hu_in_patient
    hu = hu.crop(hu.grid.box_around(region.corners_mm))
    while hu.array.size > most_voxels:
        hu = _halved(hu)
    low, high = WINDOW_HU
    grey = ((hu.array.clip(low, high) - low) * (255 / (high - low))).astype(np.uint8) * inside(region, hu.grid).numpy()
    count, rows, columns = grey.shape
    across = int(np.ceil(np.sqrt(count)))
    tiles = np.pad(grey, ((0, -count % across), (0, 0), (0, 0))).reshape(-1, across, rows, columns)
    to_index = hu.grid.mm_to_index
    return {
        "picture": address_of(Image.fromarray(tiles.swapaxes(1, 2).reshape(-1, across * columns))),
        "shape": grey.shape,
        "toIndex": np.c_[to_index[:3, :3], apply(to_index, middle_mm)].round(6).tolist(),
        "reach": np.abs(region.corners_mm - middle_mm).max(0).round().tolist(),
    }


@cache
def three_js() -> str:
    """trimesh is found but not imported, which would take longer than the whole page."""
    spec = find_spec("trimesh")
    if spec is None or spec.origin is None:
        raise ImportError(name="trimesh")
    with zipfile.ZipFile(Path(spec.origin).parent / "resources" / "templates" / "viewer.zip") as archive:
        template = archive.read("viewer.html.template").decode()
    # Its page goes on with a loader and a viewer of its own, which are left out.
    library = re.search(r"<script>(.*THREE\.TrackballControls ?= ?TrackballControls;\s*\}\s*\)\(\);)", template, re.S)
    return library[1] if library else ""
