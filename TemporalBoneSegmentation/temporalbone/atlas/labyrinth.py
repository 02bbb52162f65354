"""A statistical model of the normal bony labyrinth. Fitted to an outline, it shows what the outline lacks or adds."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ..imaging.geometry import Array, thin
from ..support.files import bundled

FILE = "labyrinth.npz"
WALL = "wall"
SPIRAL = "spiral"
CANALS = ("superior", "lateral", "posterior")  # The middle line of each semicircular canal's arch is a part.
# The spiral runs along the middle of the cochlea's lumen. These are its points' angles from the round window.
SPIRAL_DEGREES = np.arange(0, 811, 7.5)
SCALA = "scala tympani"  # Its centre line, from the round window to the apex.
LATERAL_WALL = "lateral wall"  # The scala's outermost line, whose points pair up with the centre line's.
LANDMARKS = ("round window", "cochlea centre", "cochlear apex")

# The settings of the fit, which are all guesses. The first three are standard deviations of pose and size.
_POSE_SPREAD_MM = 1.0
_POSE_SPREAD_RADIANS = np.radians(5)
_SIZE_SPREAD = 0.03
# There is one for each round. A pair of points that lie further apart than this counts for less and less.
_TOLERANCES_MM = np.geomspace(1.5, 0.25, 12)
_POINT_WEIGHT = 0.03  # Neighbouring points err together, so each counts as this much of an independent one.
_OUTLINE_SPACING_MM = 0.45
_SLIDING_WEIGHT = 0.02  # How much a gap along the wall counts, against one across it.


@dataclass(frozen=True, eq=False)
class LabyrinthModel:
    mean_mm: dict[str, Array]
    """The points of each part, in the atlas frame. A landmark is a part of one point."""
    modes_mm: dict[str, Array]
    """For each part, (modes, points, 3): its shift at one standard deviation of each way in which ears differ."""
    normals: Array
    """The wall's normal at each of its points."""

    @staticmethod
    @cache
    def shipped() -> "LabyrinthModel":
        with np.load(bundled("models", FILE)) as data:
            parts = {key.removeprefix("part/"): data[key].astype(float) for key in data if key.startswith("part/")}
            normals = data["normals"].astype(float)
        means = {name: part[0] for name, part in parts.items()}
        return LabyrinthModel(means, {name: part[1:] for name, part in parts.items()}, normals)

    def save(self, path: Path) -> None:
        arrays = {f"part/{name}": np.vstack([mean[None], self.modes_mm[name]]) for name, mean in self.mean_mm.items()}
        arrays["normals"] = self.normals
        np.savez_compressed(path, **{key: array.astype(np.float16) for key, array in arrays.items()})  # type: ignore[arg-type]

    def fitted(self, outline_mm: Array) -> dict[str, Array]:
        """The parts of the normal labyrinth that is most like an outline. What the outline lacks does not pull."""
        wall = self.mean_mm[WALL]
        modes = self._all_modes(WALL)
        across = np.einsum("mpa,pa->pm", modes, self.normals)
        stacked = modes.reshape(len(modes), -1)
        sparse_mm = thin(outline_mm, _OUTLINE_SPACING_MM)
        outline = KDTree(outline_mm, balanced_tree=False)
        amounts = np.zeros(len(modes))
        for tolerance_mm in _TOLERANCES_MM:
            now = wall + (amounts @ stacked).reshape(wall.shape)
            to_outline, nearest = outline.query(now, eps=0.2)
            to_model, owner = KDTree(now).query(sparse_mm, eps=0.2)
            points = np.r_[np.arange(len(wall)), owner]
            wanted_mm = np.vstack([outline_mm[nearest], sparse_mm]) - wall[points]
            weights = _POINT_WEIGHT * (tolerance_mm / (tolerance_mm**2 + np.r_[to_outline, to_model] ** 2)) ** 2
            weight = np.bincount(points, weights)
            pull_mm = np.transpose([np.bincount(points, weights * column) for column in wanted_mm.T])
            stiffness = (across.T * weight) @ across + _SLIDING_WEIGHT * (stacked * np.repeat(weight, 3)) @ stacked.T
            force = across.T @ (pull_mm * self.normals).sum(1) + _SLIDING_WEIGHT * stacked @ pull_mm.ravel()
            amounts = np.linalg.solve(stiffness + np.eye(len(modes)), force)
        return {name: mean + np.tensordot(amounts, self._all_modes(name), 1) for name, mean in self.mean_mm.items()}

    def _all_modes(self, name: str) -> Array:
        """A part's modes of shape, then those of an imperfect registration and of overall size."""
        points = self.mean_mm[name]
        shifts = [np.broadcast_to(axis * _POSE_SPREAD_MM, points.shape) for axis in np.eye(3)]
        turns = [np.cross(axis * _POSE_SPREAD_RADIANS, points) for axis in np.eye(3)]
        return np.vstack([self.modes_mm[name], [*shifts, *turns, _SIZE_SPREAD * points]])
