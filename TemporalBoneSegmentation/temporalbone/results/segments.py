"""Read the structures of a segmentation file, however it has been edited, renamed, reordered or layered."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..imaging.geometry import Grid, Volume
from ..imaging.itk import index_to_mm, plain_name, shared_array
from ..imaging.masks import split_labels
from ..imaging.own_segment import OwnSegment
from ..scans.scan import MOST_VOXELS
from ..structures import BY_LABEL, SIDE_CODES, STRUCTURES, Side, Structure
from .layers import Layers, box_in
from .seg_nrrd import segment_fields

_BY_CODE = {(s.code.scheme, s.code.value): s for s in STRUCTURES}
_BY_ID = {s.id: s for s in STRUCTURES}


@dataclass(frozen=True, eq=False)
class Segments:
    labels: Volume
    """They are the product's labels. Where layers overlap, the structure with the smaller volume wins."""
    sides: set[Side]
    """The sides that the segments' terminology states."""
    own: tuple[OwnSegment, ...]
    """These segments are no structure, and are not empty."""


@dataclass(frozen=True, kw_only=True)
class _Listed:
    structure: Structure | None
    name: str
    value: int
    id: str = ""
    layer: int = 0
    side: Side | None = None
    colour: tuple[float, ...] = (0.5, 0.68, 0.5)
    """Slicer's first colour for a new segment."""


def structure_named(name: str) -> Structure | None:
    words = " ".join(word for word in re.findall("[a-z]+", name.lower()) if word not in ("left", "right", "l", "r"))
    return next((s for s in STRUCTURES if words in (s.name, *s.aliases)), None)


def read_segments(path: Path, names: dict[int, str] | None = None) -> Segments:
    """A plain label volume holds the product's labels, unless `names` says what its values are."""
    return _composed(*_read(path, names))


def read_masks(path: Path) -> dict[str, Volume]:
    """Each segment of a `.seg.nrrd` that is not empty, by its ID and cropped to its box."""
    _, _, masks = _read(path, None)
    return {segment.id: mask for segment, mask in masks}


def segments_in(layers: Layers) -> Segments:
    """This gives what `read_segments` would give for the layers' file."""
    listed = _listed(segment_fields(layers))
    return _composed(layers.grid, listed, _masks(listed, layers.volumes))


def _read(path: Path, names: dict[int, str] | None) -> tuple[Grid, list[_Listed], list[tuple[_Listed, Volume]]]:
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
        whole_numbers = layers if layers.dtype.kind in "iu" else layers.astype(np.int32)
        volumes = [Volume(layer, grid.index_to_mm) for layer in np.moveaxis(whole_numbers, -1, 0)]
        return grid, listed, _masks(listed, volumes)
    except (RuntimeError, ValueError, IndexError) as error:
        raise UserError("The segmentation file is damaged or cut short. Save it again.") from error


def _composed(grid: Grid, listed: list[_Listed], masks: list[tuple[_Listed, Volume]]) -> Segments:
    labels = np.zeros(grid.shape, np.uint8)
    for segment, mask in sorted(masks, key=lambda found: -np.count_nonzero(found[1].array)):
        if segment.structure:
            labels[box_in(grid, mask.grid)][mask.array] = segment.structure.label
    sides = {segment.side for segment in listed if segment.structure and segment.side}
    own = tuple(OwnSegment(segment.name, segment.colour, mask) for segment, mask in masks if not segment.structure)
    return Segments(Volume(labels, grid.index_to_mm), sides, own)


def _masks(listed: list[_Listed], layers: list[Volume]) -> list[tuple[_Listed, Volume]]:
    """The mask of each segment that is not empty, cropped to its box."""
    by_layer = {layer: split_labels(layers[layer]) for layer in {segment.layer for segment in listed}}
    return [(segment, mask) for segment in listed if (mask := by_layer[segment.layer].get(segment.value))]


def _listed(header: dict[str, str]) -> list[_Listed]:
    """Terminology says most, then the ID, which a renaming leaves alone, and then the name."""
    listed = []
    for number in sorted(int(found[1]) for key in header if (found := re.fullmatch(r"Segment(\d+)_ID", key))):
        prefix = f"Segment{number}_"
        entry = re.search(r"TerminologyEntry:([^|]*)", header.get(prefix + "Tags", ""))
        codes = [tuple(part.split("^")[:2]) for part in entry[1].split("~")] if entry else []
        coded = next((_BY_CODE[code] for code in codes[2:3] if code in _BY_CODE), None)
        name = "".join(letter if letter.isprintable() else " " for letter in header.get(prefix + "Name", "")).strip()
        colour = header.get(prefix + "Color", "").split() or _Listed.colour
        red, green, blue = np.array(colour, float).clip(0, 1).tolist()
        listed.append(
            _Listed(
                structure=coded or _BY_ID.get(header[prefix + "ID"]) or structure_named(name),
                id=header[prefix + "ID"],
                name=name or f"segment {number + 1}",
                value=int(header.get(prefix + "LabelValue", 1)),
                layer=int(header.get(prefix + "Layer", 0 if prefix + "LabelValue" in header else number)),
                side=next((side for side, code in SIDE_CODES.items() if (code.scheme, code.value) in codes[3:4]), None),
                colour=(red, green, blue),
            )
        )
    return listed


def _plain(layers: np.ndarray, names: dict[int, str] | None) -> list[_Listed]:
    values = np.unique(layers[layers != 0])
    if layers.shape[-1] > 1 or len(values) > 255 or (values % 1).any() or values.max(initial=0) >= 2**16:
        raise UserError("The file is not a label volume: it holds an image.")
    found = {int(v): BY_LABEL.get(int(v)) if names is None else structure_named(names.get(int(v), "")) for v in values}
    return [_Listed(structure=structure, name=f"label {value}", value=value) for value, structure in found.items()]
