"""One 3MF file for printing: a single object of coloured parts, in the positive octant, with z up."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TextIO

import numpy as np

from ..imaging.geometry import Array, apply
from ..structures import Side
from .formats import Export
from .meshes import Part, parts_of

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_TYPES = (
    f'<Types xmlns="{_PACKAGE}/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="config" ContentType="text/xml"/>'
    '<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/></Types>'
)
_RELATIONSHIPS = (
    f'<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Target="/3D/3dmodel.model" Id="rel0" '
    'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>'
)
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'


def write_3mf(export: Export) -> None:
    """Each part is an object, and all are components of one."""
    side = export.ear.side
    parts = parts_of(export.ear, export.scale)
    origin = np.min([part.mesh.vertices.min(0) for part in parts], 0)
    whole = len(parts) + 2
    with _model(export.folder / f"{side}.3mf", parts, whole) as model:
        for n, part in enumerate(parts):
            model.write(f'<object id="{n + 2}" name="{side} {escape(part.name)}" pid="1" pindex="{n}">')
            _write_mesh(model, part.mesh.vertices - origin, part.mesh.faces, '<triangle v1="%d" v2="%d" v3="%d"/>')
            model.write("</object>")
        components = "".join(f'<component objectid="{n + 2}"/>' for n in range(len(parts)))
        model.write(f'<object id="{whole}" name="{side} ear"><components>{components}</components></object>')


def save_as_one_mesh(parts: list[Part], side: Side, path: Path, to_the_bed: Array) -> None:
    """PrusaSlicer would drop each component onto the bed by itself. It takes its parts from a list of its own."""
    vertices = apply(to_the_bed, np.vstack([part.mesh.vertices for part in parts]))
    offsets = np.cumsum([0, *(len(part.mesh.vertices) for part in parts)])
    firsts = np.cumsum([0, *(len(part.mesh.faces) for part in parts)])
    faces = [np.insert(part.mesh.faces + offsets[n], 3, n, axis=1) for n, part in enumerate(parts)]
    with _model(path, parts, 2) as model:
        model.write(f'<object id="2" name="{side} ear" pid="1" pindex="0">')
        triangle = '<triangle v1="%d" v2="%d" v3="%d" pid="1" p1="%d"/>'
        _write_mesh(model, vertices - vertices.min(0), np.vstack(faces), triangle)
        model.write("</object>")
    volumes = "".join(
        f'<volume firstid="{firsts[n]}" lastid="{firsts[n + 1] - 1}">'
        f'<metadata type="volume" key="name" value="{escape(part.name)}"/></volume>'
        for n, part in enumerate(parts)
    )
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("Metadata/Slic3r_PE_model.config", f'{_XML}<config><object id="2">{volumes}</object></config>')


@contextmanager
def _model(path: Path, parts: list[Part], built: int) -> Iterator[TextIO]:
    """The file, with the parts' colours as resource 1, and open for its objects. One of those is built."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        archive.writestr("[Content_Types].xml", _XML + _TYPES)
        archive.writestr("_rels/.rels", _XML + _RELATIONSHIPS)
        with io.TextIOWrapper(archive.open("3D/3dmodel.model", "w"), "utf-8") as model:
            model.write(
                f'{_XML}<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">'
            )
            model.write('<resources><basematerials id="1">')
            for part in parts:
                colour = bytes(round(255 * value) for value in part.colour).hex().upper()
                model.write(f'<base name="{escape(part.name)}" displaycolor="#{colour}"/>')
            model.write("</basematerials>")
            yield model
            model.write(f'</resources><build><item objectid="{built}"/></build></model>')


def _write_mesh(model: TextIO, vertices: Array, faces: Array, triangle: str) -> None:
    model.write("<mesh><vertices>")
    np.savetxt(model, vertices, '<vertex x="%.8g" y="%.8g" z="%.8g"/>')
    model.write("</vertices><triangles>")
    np.savetxt(model, faces, triangle)
    model.write("</triangles></mesh>")
