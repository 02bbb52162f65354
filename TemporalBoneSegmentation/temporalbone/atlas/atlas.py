"""An atlas folder: a right ear's image, the probability of each structure, and named landmarks and places."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..imaging.geometry import Array, Volume
from ..imaging.itk import read_volume, to_itk
from ..imaging.masks import voxels_mm
from ..structures import BY_NAME, Structure
from .places import Places
from .shipped import DESCRIPTION, MICRO_CT, PROBABILITIES, TEMPLATE, atlas_folder, digest_of, places_in

FORMAT = 2


@dataclass(frozen=True, eq=False)
class Atlas:
    template: Volume
    """The micro-CT at the spacing that registration uses, in HU."""
    probabilities: dict[Structure, Volume]
    """They run from 0 to 255, and are all on one grid."""
    landmarks_mm: dict[str, Array]
    places: Places
    sha256: str = ""
    """It is empty until the atlas has been saved and loaded."""

    @staticmethod
    def shipped(sha256: str | None = None) -> "Atlas":
        """The atlas that a model or a result names, or today's."""
        return Atlas.load(atlas_folder(sha256))

    @staticmethod
    def load(folder: Path) -> "Atlas":
        description = json.loads((folder / DESCRIPTION).read_bytes())
        stored = read_volume(folder / PROBABILITIES)
        channels = zip(description["channels"], np.moveaxis(stored.array, -1, 0), strict=True)
        return Atlas(
            template=read_volume(folder / TEMPLATE),
            probabilities={BY_NAME[name]: stored.having(channel) for name, channel in channels},
            landmarks_mm={name: np.array(point) for name, point in description["landmarks_lps_mm"].items()},
            places=places_in(folder),
            sha256=digest_of(folder),
        )

    def save(self, folder: Path, micro_ct: Volume) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        sitk.WriteImage(to_itk(micro_ct), str(folder / MICRO_CT), True, 9)
        sitk.WriteImage(to_itk(self.template), str(folder / TEMPLATE), True, 9)
        channels = sitk.Compose([to_itk(channel) for channel in self.probabilities.values()])
        sitk.WriteImage(channels, str(folder / PROBABILITIES), True, 9)
        description = {
            "format": FORMAT,
            "channels": [structure.name for structure in self.probabilities],
            "landmarks_lps_mm": {name: point.round(2).tolist() for name, point in self.landmarks_mm.items()},
            "places": asdict(self.places),
        }
        (folder / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n")

    def usual_place_mm(self, structure: Structure, share_of_peak: float = 0.3) -> Array | None:
        """Points that the structure usually covers, if the atlas knows it. The default share is a guess."""
        if channel := self.probabilities.get(structure):
            return _likely_mm(channel, share_of_peak)
        if ends := self.places.axes_mm.get(structure.name):
            return np.linspace(*ends)
        return None


@lru_cache(64)
def _likely_mm(channel: Volume, share_of_peak: float) -> Array:
    return voxels_mm(channel.having(channel.array > share_of_peak * channel.array.max()))
