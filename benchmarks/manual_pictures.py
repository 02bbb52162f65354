"""Draw the manual's pictures from the built-in sample. screenshots.py and paper_experiments.py make the others.

usage: PYTHONPATH=Testing:TemporalBoneSegmentation python benchmarks/manual_pictures.py docs/images
"""

import io
import sys
import tempfile
from pathlib import Path

import vtk
from PIL import Image
from vtk.util import numpy_support

from support.browser import chromium, opened
from support.host import pictures
from temporalbone.anatomy.ear import Ear
from temporalbone.export.meshes import Part
from temporalbone.export.printing.model import print_model
from temporalbone.export.processes import PROCESSES
from temporalbone.imaging.geometry import Array
from temporalbone.pipeline import Segmenter
from temporalbone.reporting.pictures import overview
from temporalbone.results.folder import write_result
from temporalbone.scans.scan import Scan
from temporalbone.segmentation.labeller import with_structures
from temporalbone.simulation.sample_scan import sample_scan
from temporalbone.structures import FACIAL_NERVE, INNER_EAR, OSSICLES, PLANNING_STRUCTURES

_TILE = 420
_GAP = 12
_MIDDLE_EAR = {"struts", "eardrum", FACIAL_NERVE.name, INNER_EAR.name, *(each.name for each in OSSICLES)}


def side_by_side(tiles: list[Image.Image]) -> Image.Image:
    widths = [tile.width + _GAP for tile in tiles]
    sheet = Image.new("RGB", (sum(widths) - _GAP, max(tile.height for tile in tiles)), "white")
    for n, tile in enumerate(tiles):
        sheet.paste(tile, (sum(widths[:n]), 0))
    return sheet


def of_the_report(path: Path) -> Image.Image:
    with chromium() as browser:
        page, _ = opened(browser, path, 800)
        cards = page.locator(".measurements > div")
        shown = [page.locator(".viewer")]
        shown += [
            cards.filter(has=page.locator(f'[data-of="{name}"]')) for name in ("cochlear A", "facial nerve length")
        ]
        return side_by_side([Image.open(io.BytesIO(each.screenshot())) for each in shown])


def of_the_print(ear: Ear) -> Image.Image:
    model = print_model(with_structures(ear, PLANNING_STRUCTURES), PROCESSES["filament"], 1.0)
    medial, back, up = ear.atlas_to_patient[:3, :3].T
    middle_ear = [part for part in model.parts if part.name in _MIDDLE_EAR]
    return side_by_side(
        [
            _rendered(model.parts, -medial, up),
            _rendered(model.parts, up - 0.3 * medial, -medial),
            _rendered(middle_ear, 0.5 * up - medial + back, up),
        ]
    )


def _rendered(parts: list[Part], seen_from: Array, up: Array) -> Image.Image:
    renderer, window = vtk.vtkRenderer(background=(1, 1, 1)), vtk.vtkRenderWindow()
    for part in parts:
        faces = vtk.vtkCellArray()
        faces.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(part.mesh.faces.ravel(), deep=True))
        points = vtk.vtkPoints(data=numpy_support.numpy_to_vtk(part.mesh.vertices, deep=True))
        actor = vtk.vtkActor(mapper=vtk.vtkPolyDataMapper(input_data=vtk.vtkPolyData(points=points, polys=faces)))
        actor.GetProperty().SetColor(part.colour)
        renderer.AddActor(actor)
    camera = renderer.GetActiveCamera()
    camera.SetPosition(seen_from)
    camera.SetViewUp(up)
    window.SetOffScreenRendering(True)
    window.SetSize(_TILE, _TILE)
    window.AddRenderer(renderer)
    renderer.ResetCamera()
    camera.Zoom(1.1)
    return Image.fromarray(pictures.pixels_of(window))


def main(output: Path, home: Path) -> None:
    result = Segmenter().segment(Scan(sample_scan("left")))
    ear = result.ears["left"].ear
    write_result(result, home / "result")
    drawn = {
        "demo": overview(ear, "Left ear, simulated from the bundled atlas"),
        "report": of_the_report(home / "result" / "report.html"),
        "print": of_the_print(ear),
    }
    for name, picture in drawn.items():
        picture.convert("RGB").save(output / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
