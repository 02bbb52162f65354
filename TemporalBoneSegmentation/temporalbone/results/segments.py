"""Read the structures of a segmentation file, however it has been edited, renamed, reordered or layered."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..imaging.geometry import Grid, Volume
from ..imaging.itk import index_to_mm, plain_name, shared_array
from ..scans.scan import MOST_VOXELS
from ..structures import BY_LABEL, SIDE_CODES, STRUCTURES, Side, Structure

_BY_CODE = {(s.code.scheme, s.code.value): s for s in STRUCTURES}
_BY_ID = {s.id: s for s in STRUCTURES}


@dataclass(frozen=True, eq=False)
class Segments:
    labels: Volume
    """With the product's labels. Where layers overlap, the structure with the smaller volume wins."""
    sides: set[Side]
    """The sides that the segments' terminology states."""


def structure_named(name: str) -> Structure | None:
    words = " ".join(word for word in re.findall("[a-z]+", name.lower()) if word not in ("left", "right", "l", "r"))
    return next((s for s in STRUCTURES if words in (s.name, *s.aliases)), None)


def read_segments(path: Path, names: dict[int, str] | None = None) -> Segments:
    """A plain label volume holds the product's labels, unless `names` says what its values are."""
    reader = sitk.ImageFileReader()
    try:
        with plain_name(path) as name:
            reader.SetFileName(name)
            reader.ReadImageInformation()
            if reader.GetDimension() != 3 or np.prod(reader.GetSize(), dtype=float) > MOST_VOXELS:
                raise UserError("The segmentation is not one 3D volume of at most 1024 x 1024 x 2048 voxels.")
            image = reader.Execute()
        grid = Grid(image.GetSize()[::-1], index_to_mm(image))
        layers = shared_array(image).reshape(*grid.shape, -1)
        header = {k: image.GetMetaData(k) for k in image.GetMetaDataKeys()}
        listed = _listed(header) if "Segment0_ID" in header else _plain(layers, names)
        masks = [(structure, layers[..., layer] == value) for structure, layer, value, _ in listed if structure]
    except (RuntimeError, ValueError, IndexError) as error:
        raise UserError("The segmentation file is damaged or cut short. Save it again.") from error
    labels = np.zeros(grid.shape, np.uint8)
    for structure, mask in sorted(masks, key=lambda found: -np.count_nonzero(found[1])):
        labels[mask] = structure.label
    sides = {side for structure, _, _, side in listed if structure and side}
    return Segments(Volume(labels, grid.index_to_mm), sides)


_Listed = list[tuple[Structure | None, int, int, Side | None]]


def _listed(header: dict[str, str]) -> _Listed:
    """Terminology says most, then the ID, which a renaming leaves alone, and then the name."""
    listed: _Listed = []
    for prefix in (key.removesuffix("ID") for key in header if re.fullmatch(r"Segment\d+_ID", key)):
        entry = re.search(r"TerminologyEntry:([^|]*)", header.get(prefix + "Tags", ""))
        codes = [tuple(part.split("^")[:2]) for part in entry[1].split("~")] if entry else []
        coded = next((_BY_CODE[code] for code in codes[2:3] if code in _BY_CODE), None)
        structure = coded or _BY_ID.get(header[prefix + "ID"]) or structure_named(header.get(prefix + "Name", ""))
        side = next((side for side, code in SIDE_CODES.items() if (code.scheme, code.value) in codes[3:4]), None)
        layer = int(header.get(prefix + "Layer", 0 if prefix + "LabelValue" in header else prefix[7:-1]))
        listed.append((structure, layer, int(header.get(prefix + "LabelValue", 1)), side))
    return listed


def _plain(layers: np.ndarray, names: dict[int, str] | None) -> _Listed:
    values = np.unique(layers[layers != 0])
    if layers.shape[-1] > 1 or len(values) > 255 or (values % 1).any():
        raise UserError("The file is not a label volume: it holds an image.")
    found = {int(v): BY_LABEL.get(int(v)) if names is None else structure_named(names.get(int(v), "")) for v in values}
    return [(structure, 0, value, None) for value, structure in found.items()]
