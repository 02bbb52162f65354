"""An atlas folder: a right ear's image, the probability of each structure, and named landmarks."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import UserError
from ..files import bundled
from ..geometry import Array, Volume
from ..itk import read_volume, to_itk

FORMAT = 1
MICRO_CT = "micro-ct.nrrd"


@dataclass(frozen=True, eq=False)
class Atlas:
    template: Volume
    """The micro-CT at the spacing that registration uses, in HU."""
    probabilities: Volume
    """Channel n is the structure with label n + 1, from 0 to 255."""
    landmarks_mm: dict[str, Array]

    @staticmethod
    def load(folder: Path | None = None) -> "Atlas":
        folder = folder or bundled("models", "atlas")
        description = json.loads((folder / "atlas.json").read_bytes())
        if description["format"] > FORMAT:
            raise UserError("The atlas comes from a newer release. Update the software to use it.")
        template = read_volume(folder / "template.nrrd")
        probabilities = read_volume(folder / "probabilities.nrrd")
        landmarks = {name: np.array(point) for name, point in description["landmarks_lps_mm"].items()}
        return Atlas(template, probabilities.having(np.moveaxis(probabilities.array, -1, 0)), landmarks)

    def save(self, folder: Path, micro_ct: Volume) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        sitk.WriteImage(to_itk(micro_ct), str(folder / MICRO_CT), True, 9)
        sitk.WriteImage(to_itk(self.template), str(folder / "template.nrrd"), True, 9)
        channels = [to_itk(self.probabilities.having(channel)) for channel in self.probabilities.array]
        sitk.WriteImage(sitk.Compose(channels), str(folder / "probabilities.nrrd"), True, 9)
        landmarks = {name: point.round(2).tolist() for name, point in self.landmarks_mm.items()}
        (folder / "atlas.json").write_text(
            json.dumps({"format": FORMAT, "landmarks_lps_mm": landmarks}, indent=1) + "\n"
        )
