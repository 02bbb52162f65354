"""The cochlea in the consensus coordinates (Verbist et al. 2010): by angle from the round window."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.geometry import Array, apply

Numbers = float | Sequence[float] | Array

_STEP_DEGREES = 7.5
_HALF_A_DUCT_MM = 0.35  # At the apex, the scala's centre line lies this far under the roof. A guess.
_MOST_FURTHER_TURNS = 1.0  # The spiral is continued or cut back by no more than this. A guess.
# It lies this far from the lateral wall at the base (Alexiades et al. 2015), and at the apex, where the duct is narrow
# (a guess).
_ORGAN_OF_CORTI_MM = (0.5, 0.2)

# The spiral ganglion's frequencies are those of Stakhovskaya et al. 2007 (PMC2394499).
_GANGLION_DEGREES = np.arange(0, 721, 90)
_GANGLION_HZ = np.array([17225, 6193, 3174, 1539, 785, 550, 366, 215, 58])


def unwrapped_degrees(line_mm: Array, frame: Array) -> Array:
    """The angle of each point of a line that starts near the round window."""
    x, y, _ = apply(np.linalg.inv(frame), line_mm).T
    return np.degrees(np.unwrap(np.arctan2(y, x)))


@dataclass(frozen=True, eq=False)
class Course:
    """A line that winds about a cochlear frame's z axis."""

    frame: Array
    degrees: Array
    radius_mm: Array
    height_mm: Array

    @staticmethod
    def of(line_mm: Array, frame: Array, end_degrees: float | None = None) -> "Course":
        """Past the line's end, it goes on at the same radius, and climbs as in its last turn."""
        x, y, z = apply(np.linalg.inv(frame), line_mm).T
        known = np.maximum.accumulate(unwrapped_degrees(line_mm, frame))
        end = end_degrees or known[-1]
        degrees = np.linspace(0, end, int(end / _STEP_DEGREES) + 2)
        pitch_mm = z[-1] - np.interp(known[-1] - 360, known, z)
        height_mm = np.interp(degrees, known, z) + pitch_mm * (degrees - known[-1]).clip(0) / 360
        return Course(frame, degrees, np.interp(degrees, known, np.hypot(x, y)), height_mm)

    def inwards(self, by_mm: float | Array) -> "Course":
        return Course(self.frame, self.degrees, (self.radius_mm - by_mm).clip(0), self.height_mm)

    def at_mm(self, degrees: Numbers) -> Array:
        radius_mm, height_mm = (np.interp(degrees, self.degrees, each) for each in (self.radius_mm, self.height_mm))
        angle = np.radians(degrees)
        return apply(self.frame, np.stack([radius_mm * np.cos(angle), radius_mm * np.sin(angle), height_mm], -1))

    @property
    def along_mm(self) -> Array:
        return np.r_[0, np.cumsum(np.linalg.norm(np.diff(self.at_mm(self.degrees), axis=0), axis=1))]

    def length_mm(self, degrees: Numbers) -> Array:
        return np.asarray(np.interp(degrees, self.degrees, self.along_mm))

    def degrees_at(self, length_mm: Numbers) -> Array:
        return np.asarray(np.interp(length_mm, self.along_mm, self.degrees))


@dataclass(frozen=True, eq=False)
class Spiral:
    scala: Course
    """The scala tympani's centre line."""
    wall: Course

    @staticmethod
    def of(scala_mm: Array, wall_mm: Array, frame: Array, apex_mm: float) -> "Spiral":
        """CT does not part the last turn from the one below, so the scala is continued until it meets the apex."""
        known = Course.of(scala_mm, frame)
        pitch_mm = known.height_mm[-1] - np.interp(known.degrees[-1] - 360, known.degrees, known.height_mm)
        further_turns = (apex_mm - _HALF_A_DUCT_MM - known.height_mm[-1]) / pitch_mm
        end = known.degrees[-1] + 360 * np.clip(further_turns, -_MOST_FURTHER_TURNS, _MOST_FURTHER_TURNS)
        return Spiral(Course.of(scala_mm, frame, end), Course.of(wall_mm, frame, end))

    @property
    def turns(self) -> float:
        return float(self.wall.degrees[-1] / 360)

    @property
    def organ_of_corti(self) -> Course:
        return self.wall.inwards(np.linspace(*_ORGAN_OF_CORTI_MM, len(self.wall.degrees)))

    def coverage(self, degrees: Numbers) -> Array:
        return np.asarray(self.organ_of_corti.length_mm(degrees) / self.organ_of_corti.along_mm[-1])


def greenwood_hz(coverage: Numbers) -> Array:
    """Greenwood's frequency at a share of the organ of Corti, counted from its base (PMID 2373794)."""
    return np.asarray(165.4 * (10 ** (2.1 * (1 - np.asarray(coverage))) - 0.88))


def ganglion_hz(degrees: Numbers) -> Array:
    """The spiral ganglion's frequency at an angle, or NaN beyond its end."""
    return np.asarray(np.exp(np.interp(degrees, _GANGLION_DEGREES, np.log(_GANGLION_HZ), right=np.nan)))
