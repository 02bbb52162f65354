"""Put an electrode of known depth into simulated validation ears, straight or folded, and find it again."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from abnormal_ears import abnormal_ears
from planned_ears import plan_of
from scipy.spatial import KDTree

from temporalbone.anatomy.cochlea import cochlear_frame
from temporalbone.anatomy.ear import Ear
from temporalbone.anatomy.posed_scan import PosedScan
from temporalbone.anatomy.spiral import Course
from temporalbone.atlas.labyrinth import LATERAL_WALL
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import Array, Grid, Volume, apply
from temporalbone.imaging.resampling import resample, smooth
from temporalbone.imaging.tubes import evenly_spaced, outside_balls_mm
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.scans.scan import Scan

_SPACINGS_MM = (0.7, 1.3, 2.1)
_PLATINUM_HU = 25000
_CONTACT_RADIUS_MM = 0.3
_FOLD_APART_MM = 0.9


def _contacts_mm(true: Ear, degrees: float, spacing_mm: float, folded: bool) -> Array:
    labyrinth = true.labyrinth
    wall = Course.of(labyrinth.parts_mm[LATERAL_WALL], cochlear_frame(labyrinth.landmarks_mm)).inwards(0.4)
    line_mm = wall.at_mm(np.linspace(15, degrees, 100))
    if folded:
        line_mm = np.vstack([line_mm, wall.inwards(_FOLD_APART_MM).at_mm(np.linspace(degrees, degrees - 90, 20))])
    return evenly_spaced(line_mm, spacing_mm)


def _with_metal(scan: PosedScan, contacts_mm: Array) -> Volume:
    """Blurred to the scan's voxels, and cut off at 3,071 HU as most scans are."""
    grid = Grid.over(contacts_mm.min(0) - 2, contacts_mm.max(0) + 2, 0.1)
    balls = np.c_[contacts_mm, np.full(len(contacts_mm), _CONTACT_RADIUS_MM)]
    metal = smooth(Volume(outside_balls_mm(grid, balls) < 0, grid.index_to_mm), 0.45 * scan.voxel_mm[::-1].clip(0.35))
    share = resample(metal, scan.in_atlas.grid, padding="zeros").array
    return scan.source.volume.having((scan.source.volume.array + _PLATINUM_HU * share).clip(max=3071))


def records(work: Path, count: int) -> Iterator[dict]:
    segmenter = Segmenter(Options(plan=True))
    normal = (ear for number in range(0, 10**4, 4) for ear in abnormal_ears(work, range(number, number + 1)))
    for n, simulated in zip(range(count), (ear for ear in normal if ear.protocol[1] < 0.7), strict=False):
        folded = n % 4 == 3
        degrees = np.random.default_rng(n).uniform(*((200, 300) if folded else (280, 620)))
        try:
            (pose,) = segmenter.find(simulated.scan).values()
            scan = PosedScan(Scan(simulated.scan), pose, segmenter.atlas)
            true = Ear(scan=scan, labels=simulated.truth)
            contacts_mm = _contacts_mm(true, degrees, _SPACINGS_MM[n % 3], folded)
            (ear,) = segmenter.segment(Scan(_with_metal(scan, contacts_mm))).ears.values()
        except (UserError, ValueError):
            continue
        electrode = plan_of(ear).electrode
        record: dict = {"spacing_mm": _SPACINGS_MM[n % 3], "folded": folded, "found": bool(electrode)}
        if electrode:
            found_mm = apply(scan.patient_to_atlas, np.reshape(electrode.contacts_lps_mm, (-1, 3)))
            record |= {
                "angle_error": electrode.angle_deg - degrees,
                "told_folded": electrode.folded,
                "contacts": (len(found_mm), len(contacts_mm)),
                "contact_errors_mm": KDTree(contacts_mm).query(found_mm)[0].tolist(),
            }
        yield record
