"""One 3MF file for printing: a single object of coloured parts, in the positive octant, with z up."""

import io
import zipfile
from html import escape
from pathlib import Path

import numpy as np

from ..imaging.geometry import Array, apply
from ..structures import Side
from .formats import Export
from .meshes import Part, parts_of

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_TYPES = (
    f'<Types xmlns="{_PACKAGE}/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/></Types>'
)
_RELATIONSHIPS = (
    f'<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Target="/3D/3dmodel.model" Id="rel0" '
    'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>'
)
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'


def write_3mf(export: Export) -> None:
    side = export.ear.pose.side
    save_3mf(parts_of(export.ear, export.scale), side, export.folder / f"{side}.3mf", np.eye(4))


def save_3mf(parts: list[Part], side: Side, path: Path, to_the_bed: Array) -> None:
    origin = np.min([apply(to_the_bed, part.mesh.vertices).min(0) for part in parts], 0)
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
            for n, part in enumerate(parts):
                model.write(
                    f'<object id="{n + 2}" name="{side} {escape(part.name)}" pid="1" pindex="{n}"><mesh><vertices>'
                )
                np.savetxt(
                    model, apply(to_the_bed, part.mesh.vertices) - origin, '<vertex x="%.8g" y="%.8g" z="%.8g"/>'
                )
                model.write("</vertices><triangles>")
                np.savetxt(model, part.mesh.faces, '<triangle v1="%d" v2="%d" v3="%d"/>')
                model.write("</triangles></mesh></object>")
            # As components of one object, the parts stay in place when a slicer drops it onto the bed.
            components = "".join(f'<component objectid="{n + 2}"/>' for n in range(len(parts)))
            whole = len(parts) + 2
            model.write(f'<object id="{whole}" name="{side} ear"><components>{components}</components></object>')
            model.write(f'</resources><build><item objectid="{whole}"/></build></model>')
