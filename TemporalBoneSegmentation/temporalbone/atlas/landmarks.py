"""Read named landmarks from Slicer's markups files."""

import csv
import json
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..imaging.geometry import RAS_TO_LPS, Array, apply

NAMES = (
    "cochlea centre",
    "cochlear apex",
    "round window",
    "oval window",
    "vestibule",
    "geniculate ganglion",
    "stylomastoid foramen",
    "top of malleus head",
    "top of superior canal",
    "stapes footplate",
)
_OTHER_NAMES = {"cochlea center": "cochlea centre", "top of sscc (arcuate eminence)": "top of superior canal"}
_TO_LPS = {"LPS": np.eye(4), "1": np.eye(4), "RAS": RAS_TO_LPS, "0": RAS_TO_LPS}
_LARGEST_FILE_BYTES = 10**7  # A guess at far more than a list of landmarks takes.
_PLACED = 2  # Slicer's status for a point that has been placed. An .fcsv file may have it in column 14.


def read_landmarks(path: Path) -> dict[str, Array]:
    """The placed points that carry one of `NAMES`, in LPS mm. Other points are passed over."""
    parse = {".json": _from_json, ".fcsv": _from_fcsv}.get(path.suffix.lower())
    if parse is None:
        raise UserError("The landmark file must be a Slicer markups file: .mrk.json or .fcsv.")
    try:
        if path.stat().st_size > _LARGEST_FILE_BYTES:
            raise UserError("The landmark file is over 10 MB. Choose the markups file that holds the landmarks alone.")
        points = parse(path.read_bytes())
    except OSError as error:
        raise UserError(f"The landmark file cannot be opened: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, csv.Error) as error:
        raise UserError("The landmark file is damaged or is not a markups file. Save it again from Slicer.") from error
    return named_landmarks(points)


def named_landmarks(points: list[tuple[str, Array]]) -> dict[str, Array]:
    landmarks: dict[str, Array] = {}
    for label, point in points:
        label = " ".join(str(label).lower().replace("_", " ").split())
        name = _OTHER_NAMES.get(label, label)
        if name in landmarks:
            raise UserError(f"'{name}' is there twice. Give the landmarks of one ear only.")
        if name in NAMES:
            if not (np.abs(point) < 1e6).all():
                raise UserError(f"The landmark '{name}' has no valid position. Place it again.")
            landmarks[name] = point
    if len(landmarks) < 3:
        raise UserError(
            f"Three named landmarks are needed, and there are {len(landmarks)}. The names: {', '.join(NAMES)}."
        )
    return landmarks


def _from_json(data: bytes) -> list[tuple[str, Array]]:
    points = []
    for markup in json.loads(data)["markups"]:
        units = markup.get("coordinateUnits", "mm")
        scale = {"mm": 1.0, "um": 1e-3}[units if isinstance(units, str) else units[0]]
        to_lps = _TO_LPS[markup.get("coordinateSystem", "LPS").upper()]
        for point in markup.get("controlPoints", []):
            if point.get("positionStatus", "defined").strip().lower() == "defined":
                position_mm = np.array(point["position"], float).reshape(3) * scale
                points.append((point.get("label", ""), apply(to_lps, position_mm)))
    return points


def _from_fcsv(data: bytes) -> list[tuple[str, Array]]:
    # Slicer reads a file that names no coordinate system as RAS.
    points = []
    to_lps = _TO_LPS["RAS"]
    for row in csv.reader(data.decode("utf-8-sig", "replace").splitlines(), skipinitialspace=True):
        if row and row[0].startswith("#"):
            key, _, value = row[0][1:].partition("=")
            if key.strip().lower() == "coordinatesystem":
                to_lps = _TO_LPS[value.strip().upper()]
        elif "".join(row).strip() and float("".join(row[14:15]).strip() or _PLACED) == _PLACED:
            points.append((row[11], apply(to_lps, np.array(row[1:4], float).reshape(3))))
    return points
