"""The cochlea's sizes on real specimens against their authors' own, and the normal ranges that come from the sources.

usage: python benchmarks/cochleae.py WORK LABYRINTH_CT
"""

import sys
from pathlib import Path

import numpy as np

from temporalbone.anatomy.cochlea import Cochlea
from temporalbone.anatomy.nerve import centre_line_mm
from temporalbone.atlas.atlas import Atlas
from temporalbone.atlas.labyrinth import LANDMARKS, LabyrinthModel
from temporalbone.atlas.landmarks import read_landmarks
from temporalbone.imaging.geometry import MIRROR, Array, apply, length_mm
from temporalbone.imaging.itk import read_volume
from temporalbone.imaging.masks import nearest_pair_mm, split_labels, surface_mm
from temporalbone.pipeline import Segmenter
from temporalbone.simulation.library import Library
from temporalbone.structures import FACIAL_NERVE, INNER_EAR, STAPES


def _sizes_mm(cochlea: Cochlea) -> Array:
    return np.array([length_mm(line) for line in (cochlea.a_mm(), cochlea.b_mm(), cochlea.h_mm())])


def _show(title: str, values: list) -> None:
    mean, spread = np.mean(values, 0).round(2), np.std(values, 0, ddof=1).round(2)
    print(f"{title}, n = {len(values)}: {mean} ± {spread} mm", flush=True)


def normal_ranges(library: Library) -> None:
    sizes, lengths = [], []
    for name, donor in library.donors.items():
        masks = split_labels(donor)
        if name.startswith("labyrinth"):
            outline_mm = surface_mm(masks[INNER_EAR.label])
            parts = LabyrinthModel.shipped().fitted(outline_mm)
            sizes.append(_sizes_mm(Cochlea.about(outline_mm, {each: parts[each][0] for each in LANDMARKS})))
        else:
            lengths.append(length_mm(centre_line_mm(masks[FACIAL_NERVE.label], Atlas.shipped().places.fundus_mm)))
    _show("A, B and H of the labyrinths", sizes)
    _show("The nerve's length", lengths)
    ears = [split_labels(ear.label_volumes()[0]) for ear in library.ears.values()]
    pairs = [[surface_mm(masks[each.label]) for each in (FACIAL_NERVE, STAPES)] for masks in ears]
    _show("Nerve to stapes", [length_mm(nearest_pair_mm(*pair)) for pair in pairs])


def specimens(folder: Path) -> None:
    """The reference runs from the authors' round window, through their axis, to the wall of their label."""
    segmenter, references, errors, roofs = Segmenter(), [], [], []
    for path in sorted(folder.glob("*.mrk.json")):
        name = path.name.removesuffix(".mrk.json")
        landmarks = read_landmarks(path)
        (ear,) = segmenter.segment(folder / f"{name}.nrrd", landmarks).ears.values()
        truth = split_labels(read_volume(folder / f"{name}-truth.nrrd"))[INNER_EAR.label]
        flip = MIRROR if name.endswith("left") else np.eye(4)
        placed = {each: apply(flip, point) for each, point in landmarks.items()}
        references.append(_sizes_mm(Cochlea.about(surface_mm(truth.moved(flip)), placed)))
        errors.append([ear.measurements[f"cochlear {letter}"].value for letter in "ABH"] - references[-1])
        roof = ear.measurements["bone over superior canal"].points_lps_mm
        roofs += [length_mm(np.array(roof))] if roof else []
        print(name, {key: finding.present for key, finding in ear.findings.items() if finding.present})
    _show(f"{folder.name}: the authors' A, B and H", references)
    _show(f"{folder.name}: ours less theirs", errors)
    print(f"{folder.name}: bone over the superior canal", np.sort(roofs).round(2))


if __name__ == "__main__":
    normal_ranges(Library.load(Path(sys.argv[1], "library.npz")))
    for part in ("train", "test"):
        specimens(Path(sys.argv[2], part))
