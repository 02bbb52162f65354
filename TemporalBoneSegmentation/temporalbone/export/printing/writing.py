"""The files of a print."""

from ..formats import Export
from ..stl import save_stl
from ..three_mf import save_as_one_mesh
from .model import print_model
from .sheet import sheet_of

_SUBFOLDER = "one_material"


def write_print(export: Export) -> None:
    """The files' names differ from those of the other formats, which may lie in the same folder."""
    side = export.ear.side
    model = print_model(export.ear, export.process, export.scale)
    for part in model.parts:
        save_stl(part, side, export.folder / f"{side}_print_{part.stem}.stl")
    save_as_one_mesh(model.parts, side, export.folder / f"{side}_print.3mf", model.to_the_bed)
    (export.folder / _SUBFOLDER).mkdir()
    save_stl(model.whole, side, export.folder / _SUBFOLDER / f"{side}_print.stl")
    save_as_one_mesh([model.whole], side, export.folder / _SUBFOLDER / f"{side}_print.3mf", model.to_the_bed)
    sheet = sheet_of(model, export)
    (export.folder / f"{side}_print.html").write_text(sheet, "utf-8")
