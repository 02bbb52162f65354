"""The prepared anatomy that phantoms are drawn from. It is plain arrays, so using it needs only numpy and torch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..imaging.geometry import Array, Volume
from ..imaging.masks import split_labels, voxels_mm


@dataclass(frozen=True, eq=False)
class Guides:
    """Where, in a full ear, the parts lie that are drawn anew for each phantom."""

    nerve_mm: Array
    """The centre line, from the fundus to the stylomastoid foramen."""
    stapes_mm: Array
    """The footplate's centre, the head, and the direction of the footplate's length."""
    aqueduct_mm: Array
    """The centre line, from the vestibule to the operculum."""
    bulb_mm: Array
    """The centre of the jugular bulb's dome."""


@dataclass(frozen=True, eq=False)
class FullEar:
    """A labelled cube and what surrounds it, in the atlas frame."""

    cube: Volume
    """Each voxel is its tissue code plus 256 times its label. The outermost voxels are `MEASURED`."""
    surroundings_hu: Volume
    """One channel for each real ear that was warped around the cube."""
    linings: Volume
    """The labels of the sinus, bulb and dura, which run on beyond the cube. It has the same channels."""
    guides: Guides

    def label_volumes(self) -> tuple[Volume, Volume]:
        return self.cube.having(self.cube.array >> 8), self.linings.having(self.linings.array[0])


_VOLUMES = ("cube", "surroundings_hu", "linings")


@dataclass(frozen=True, eq=False)
class Variant:
    """A full ear warped to fit the structures of a donor, which replace its own."""

    ear: str
    donor: str
    """It is empty for the ear as it is."""
    anchors_mm: Array
    weights: Array
    """Its shape is (modes, anchors, 3). Mode 0 leads from donor to ear; the others vary the vessels and the canal."""


@dataclass(frozen=True, eq=False)
class Library:
    ears: dict[str, FullEar]
    donors: dict[str, Volume]
    variants: list[Variant]
    landmarks_mm: dict[str, Array]

    def structure_points_mm(self, ear: str) -> dict[int, Array]:
        """The voxels of each structure in a full ear."""
        volumes = self.ears[ear].label_volumes()
        return {label: voxels_mm(mask) for volume in volumes for label, mask in split_labels(volume).items()}

    def save(self, path: Path) -> None:
        volumes = {f"donor/{name}": volume for name, volume in self.donors.items()}
        volumes |= {f"{part}/{name}": getattr(ear, part) for name, ear in self.ears.items() for part in _VOLUMES}
        arrays = {f"landmark/{name}": point for name, point in self.landmarks_mm.items()}
        for name, ear in self.ears.items():
            arrays |= {f"guide/{name}/{part}": points for part, points in vars(ear.guides).items()}
        for key, volume in volumes.items():
            arrays |= {key: volume.array, f"grid/{key}": volume.index_to_mm}
        for variant in self.variants:
            arrays[f"variant/{variant.ear}/{variant.donor}"] = np.vstack([variant.anchors_mm[None], variant.weights])
        np.savez_compressed(path, **arrays)  # type: ignore[arg-type]

    @staticmethod
    def load(path: Path) -> "Library":
        with np.load(path) as data:

            def names(kind: str) -> list[str]:
                return [key.removeprefix(f"{kind}/") for key in data if key.startswith(f"{kind}/")]

            def volume(key: str) -> Volume:
                return Volume(data[key], data[f"grid/{key}"])

            def full_ear(name: str) -> FullEar:
                guides = Guides(**{part: data[f"guide/{name}/{part}"] for part in names(f"guide/{name}")})
                return FullEar(**{part: volume(f"{part}/{name}") for part in _VOLUMES}, guides=guides)

            packed = {tuple(name.split("/")): data[f"variant/{name}"] for name in names("variant")}
            return Library(
                {name: full_ear(name) for name in names("cube")},
                {name: volume(f"donor/{name}") for name in names("donor")},
                [Variant(ear, donor, array[0], array[1:]) for (ear, donor), array in packed.items()],
                {name: data[f"landmark/{name}"] for name in names("landmark")},
            )
