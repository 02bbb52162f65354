"""The right ear of the sharp head, model-labelled for training. The left ear is never read."""

from pathlib import Path

import numpy as np

from ..imaging.geometry import Grid, Volume, apply
from ..imaging.itk import read_volume
from ..imaging.masks import largest_piece_of
from ..imaging.resampling import resample
from ..imaging.tubes import outside_balls_mm, tube
from ..options import Options
from ..pipeline import Segmenter
from ..scans.scan import Scan
from ..simulation.anatomy.preparation import real_linings
from ..structures import CAROTID, FACIAL_NERVE, INCUS, INNER_EAR, INTERNAL_AUDITORY_CANAL, MALLEUS
from .cases import Case

_GRID = Grid.over((-36, -26, -27), (26, 44, 18), 0.2)
_TRUSTED = (FACIAL_NERVE, INNER_EAR, MALLEUS, INCUS, CAROTID, INTERNAL_AUDITORY_CANAL)
# The centre and radius of the canal in the atlas frame, read from axial and sagittal pictures at every millimetre.
_MASTOID_NERVE = np.array(
    [
        (-5.9, 4.5, -2.2, 0.7),
        (-6.0, 5.0, -3.0, 0.68),
        (-5.9, 5.2, -4.0, 0.65),
        (-5.7, 5.1, -5.0, 0.63),
        (-5.5, 5.0, -6.5, 0.65),
        (-5.4, 5.0, -8.0, 0.7),
        (-5.8, 5.0, -10.0, 0.73),
        (-6.1, 5.1, -12.0, 0.78),
        (-6.4, 5.2, -14.0, 0.87),
        (-6.7, 5.2, -16.5, 1.05),
    ]
)


def sharp_cases(folder: Path, first_model: Path) -> dict[str, Case]:
    """Both scans, with the first release's labels where the pictures bore them out and new ones elsewhere."""
    scans = {name: right_half(read_volume(folder / f"{name}.nrrd")) for name in ("bone", "contrast")}
    options = Options(side="right", model=str(first_model), remove_islands=False, device="cpu")
    ear = Segmenter(options).segment(Scan(scans["bone"])).ears["right"].ear
    to_atlas = np.linalg.inv(ear.scan.pose.atlas_to_patient)
    drawn = resample(ear.labels.moved(to_atlas), _GRID, "nearest", "zeros").array

    balls = tube(_MASTOID_NERVE[:, :3], _MASTOID_NERVE[:, 3])
    below_genu = slice(int(apply(_GRID.mm_to_index, _MASTOID_NERVE[1, :3])[0]))
    drawn[below_genu][drawn[below_genu] == FACIAL_NERVE.label] = 0
    drawn[outside_balls_mm(_GRID, balls) < 0] = FACIAL_NERVE.label

    labels = resample(real_linings("sharp right", scans["bone"].moved(to_atlas)), _GRID, "nearest", "zeros")
    for structure in _TRUSTED:
        labels.array[largest_piece_of(drawn == structure.label)] = structure.label
    known = tuple(np.unique(labels.array)[1:].tolist())
    return {f"sharp right, {name}": Case(scan.moved(to_atlas), labels, known) for name, scan in scans.items()}


def right_half(head: Volume) -> Volume:
    """The head's columns run from the patient's right to the left."""
    return head.crop((slice(None), slice(None), slice(head.grid.shape[2] // 2)))
