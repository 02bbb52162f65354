"""Cochlear A, B and H, on the surface of the inner ear."""

from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array, affine, apply

# These limits lie in the cochlea's own frame. They hold the atlas's cochlea and leave out its vestibule, with margins
# that are guesses.
_SPIRAL_RADIUS_MM = 4.6
_SPIRAL_TOWARDS_WINDOW_MM = 3.2
_SPIRAL_FLOOR_MM = -2.2
_HOOK_AXIS_Y_MM = -0.6
_HOOK_RADIUS_MM = 1.8
_HOOK_END_MM = 6.5
_BASAL_TURN_HALF_HEIGHT_MM = 1.2
_APEX_RADIUS_MM = 2.0

_FEWEST_WALL_POINTS = 5  # With fewer, the wall was not found. A guess.
_WALL_DEPTH_MM = 0.15  # The points this near to the outermost one are averaged. A guess, of about one voxel.


@dataclass(frozen=True, eq=False)
class Cochlea:
    """A surface in the cochlea's own frame: x towards the round window, and z along the modiolus to the apex."""

    points_mm: Array
    to_atlas: Array
    window_mm: float
    """The round window lies this far along x."""

    @staticmethod
    def about(inner_ear_mm: Array, landmarks_mm: dict[str, Array]) -> "Cochlea":
        frame = cochlear_frame(landmarks_mm)
        to_own = np.linalg.inv(frame)
        return Cochlea(apply(to_own, inner_ear_mm), frame, float(apply(to_own, landmarks_mm["round window"])[0]))

    def wall_mm(self) -> Array:
        """The cochlea's part of the surface, without the vestibule, in the atlas frame."""
        return apply(self.to_atlas, self.points_mm[_in_cochlea(self.points_mm)])

    # The numbers in the next three methods bound where the wall is sought, in mm. They are guesses.
    def a_mm(self) -> Array | None:
        """A runs from the round window, through the modiolar axis, to the far wall."""
        x, y, z = self.points_mm.T
        beyond_the_axis = (x < -1) & (x > -5.5)
        wall = self._ends(0, beyond_the_axis & (np.abs(y) < 0.8) & (np.abs(z) < _BASAL_TURN_HALF_HEIGHT_MM))
        return None if wall is None else apply(self.to_atlas, [(self.window_mm, 0, 0), wall[0]])

    def b_mm(self) -> Array | None:
        """B runs at right angles to A, in the plane of the basal turn."""
        x, y, z = self.points_mm.T
        across_the_axis = (np.abs(x) < 1.0) & (np.abs(y) < 5)
        ends = self._ends(1, across_the_axis & (np.abs(z) < _BASAL_TURN_HALF_HEIGHT_MM))
        return None if ends is None else apply(self.to_atlas, ends)

    def h_mm(self) -> Array | None:
        """H runs along the modiolar axis, from the plane of A and B to the apex."""
        x, y, z = self.points_mm.T
        above_the_base = (z > 0.5) & (z < 5)
        ends = self._ends(2, above_the_base & (np.hypot(x, y) < _APEX_RADIUS_MM))
        return None if ends is None else apply(self.to_atlas, [np.zeros(3), ends[1]])

    def _ends(self, axis: int, chosen: Array) -> Array | None:
        """The two extremes of some points along an axis, placed on it. Each is a mean, to see past the voxels."""
        values = self.points_mm[chosen, axis]
        if len(values) < _FEWEST_WALL_POINTS:
            return None
        low, high = values[values < values.min() + _WALL_DEPTH_MM], values[values > values.max() - _WALL_DEPTH_MM]
        return np.outer([low.mean(), high.mean()], np.eye(3)[axis])


def cochlear_frame(landmarks_mm: dict[str, Array]) -> Array:
    centre = landmarks_mm["cochlea centre"]
    towards_mm = [landmarks_mm[name] - centre for name in ("cochlear apex", "round window")]
    axes, scales = np.linalg.qr(np.transpose(towards_mm))
    z, x = (axes * np.sign(np.diag(scales))).T
    return affine(np.transpose([x, np.cross(z, x), z]), centre)


def duct_length_mm(a_mm: float) -> float:
    """The formula gives the length along the organ of Corti (Alexiades et al. 2015)."""
    return 4.16 * a_mm - 4


def _in_cochlea(points_mm: Array) -> Array:
    x, y, z = points_mm.T
    spiral = (np.hypot(x, y) < _SPIRAL_RADIUS_MM) & (x < _SPIRAL_TOWARDS_WINDOW_MM) & (z > _SPIRAL_FLOOR_MM)
    hook = (np.hypot(y - _HOOK_AXIS_Y_MM, z) < _HOOK_RADIUS_MM) & (x > 0) & (x < _HOOK_END_MM)
    return spiral | hook
