"""The prepared anatomy that phantoms are drawn from. It is plain arrays, so using it needs only numpy and torch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..imaging.geometry import Array, Volume
from ..imaging.masks import voxels_mm
from ..structures import CORE_STRUCTURES, SIGMOID_SINUS


@dataclass(frozen=True, eq=False)
class FullEar:
    """A labelled cube and what surrounds it, in the atlas frame."""

    cube: Volume
    """Each voxel is its tissue code plus 256 times its label. The outermost voxels are `MEASURED`."""
    sinus: Volume
    """The distance to the sinus's wall in mm, negative inside."""
    surroundings_hu: Volume
    """One channel for each real ear that was warped around the cube."""


@dataclass(frozen=True, eq=False)
class Variant:
    """A full ear warped to fit the structures of a donor, which replace its own."""

    ear: str
    donor: str
    """Empty for the ear as it is."""
    anchors_mm: Array
    weights: Array
    """(modes, anchors, 3). Mode 0 leads from the donor to the ear; the others vary the vessels and the canal."""


@dataclass(frozen=True, eq=False)
class Library:
    ears: dict[str, FullEar]
    donors: dict[str, Volume]
    variants: list[Variant]
    landmarks_mm: dict[str, Array]

    def structure_points_mm(self, ear: str) -> dict[int, Array]:
        """The voxels of each structure in a full ear."""
        cube = self.ears[ear].cube
        sinus = self.ears[ear].sinus
        found = {structure.label: cube.having(cube.array >> 8 == structure.label) for structure in CORE_STRUCTURES}
        found[SIGMOID_SINUS.label] = sinus.having(sinus.array < 0)
        return {label: voxels_mm(mask) for label, mask in found.items()}

    def save(self, path: Path) -> None:
        volumes = {f"donor/{name}": volume for name, volume in self.donors.items()}
        volumes |= {f"{part}/{name}": volume for name, ear in self.ears.items() for part, volume in vars(ear).items()}
        arrays = {f"landmark/{name}": point for name, point in self.landmarks_mm.items()}
        for key, volume in volumes.items():
            arrays |= {key: volume.array, f"grid/{key}": volume.index_to_mm}
        for variant in self.variants:
            arrays[f"variant/{variant.ear}/{variant.donor}"] = np.vstack([variant.anchors_mm[None], variant.weights])
        np.savez_compressed(path, **arrays)  # type: ignore[arg-type]

    @staticmethod
    def load(path: Path) -> "Library":
        with np.load(path) as data:

            def names(kind: str) -> list[str]:
                return [key.split("/", 1)[1] for key in data if key.startswith(f"{kind}/")]

            def volume(key: str) -> Volume:
                return Volume(data[key], data[f"grid/{key}"])

            packed = {tuple(name.split("/")): data[f"variant/{name}"] for name in names("variant")}
            return Library(
                {
                    n: FullEar(volume(f"cube/{n}"), volume(f"sinus/{n}"), volume(f"surroundings_hu/{n}"))
                    for n in names("cube")
                },
                {name: volume(f"donor/{name}") for name in names("donor")},
                [Variant(ear, donor, array[0], array[1:]) for (ear, donor), array in packed.items()],
                {name: data[f"landmark/{name}"] for name in names("landmark")},
            )
