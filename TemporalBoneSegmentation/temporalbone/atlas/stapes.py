"""A stapes of a few parameters: an oval footplate, two crura, a neck and a head.

The footplate's length and width are from PMID 29940679. The other sizes and proportions are guesses.
"""

from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array
from ..imaging.tubes import bezier, tube


@dataclass(frozen=True, kw_only=True)
class Crus:
    radius_mm: float = 0.16
    foot: float = 0.38
    """How far from the footplate's centre it stands, as a share of the footplate's length."""
    bow: float = 1.0
    """How far it swings out, in units of the distance from the centre to its foot."""
    foot_aside_mm: float = 0.0
    shoulder_aside_mm: float = 0.0
    """How far its foot and its curve leave the plane of the head and the footplate's long axis."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Stapes:
    footplate_mm: Array
    """The footplate's centre."""
    head_mm: Array
    lengthwise: Array
    """The direction of the footplate's long axis."""
    length_mm: float = 2.71
    width_mm: float = 1.23
    """The length and width are the footplate's."""
    plate_radius_mm: float = 0.15
    """Half the footplate's thickness."""
    head_radius_mm: float = 0.36
    anterior: Crus = Crus()
    posterior: Crus = Crus()

    @property
    def axes(self) -> Array:
        """Unit rows: along the footplate, across it, and towards the head."""
        lengthwise = self.lengthwise / np.linalg.norm(self.lengthwise)
        across = np.cross(self.head_mm - self.footplate_mm, lengthwise)
        across /= np.linalg.norm(across)
        return np.array([lengthwise, across, np.cross(lengthwise, across)])

    def footplate(self) -> Array:
        """The footplate as balls, each a row of x, y, z and radius."""
        spread = np.reshape(np.meshgrid(np.linspace(-1, 1, 21), np.linspace(-1, 1, 9)), (2, -1)).T
        spread = spread[(np.abs(spread) ** 2.6).sum(1) <= 1.001]  # Between an ellipse and a rectangle.
        half_mm = np.array([self.length_mm, self.width_mm]) / 2 - self.plate_radius_mm
        points = self.footplate_mm + (spread * half_mm) @ self.axes[:2]
        return np.c_[points, np.full(len(points), self.plate_radius_mm)]

    def arch(self) -> Array:
        """The head and the two crura, as balls."""
        return np.vstack([self._head(), self._crus(-1), self._crus(1)])

    def parts(self) -> dict[str, Array]:
        """The balls of each part, if `lengthwise` points forwards."""
        return {
            "footplate": self.footplate(),
            "anterior crus": self._crus(1),
            "posterior crus": self._crus(-1),
            "head": self._head(),
        }

    @property
    def _neck_mm(self) -> Array:
        return self.footplate_mm + 0.8 * (self.head_mm - self.footplate_mm)

    def _head(self) -> Array:
        return tube([self._neck_mm, self.head_mm], [0.8 * self.head_radius_mm, self.head_radius_mm])

    def _crus(self, towards: int) -> Array:
        crus = self.anterior if towards > 0 else self.posterior
        along, across, _ = self.axes
        out_mm = towards * crus.foot * self.length_mm * along
        foot_mm = self.footplate_mm + out_mm + crus.foot_aside_mm * across
        shoulder_mm = self.footplate_mm + crus.bow * out_mm + 0.6 * (self.head_mm - self.footplate_mm)
        return tube(bezier([foot_mm, shoulder_mm + crus.shoulder_aside_mm * across, self._neck_mm]), crus.radius_mm)

    def balls(self) -> Array:
        return np.vstack([self.footplate(), self.arch()])
