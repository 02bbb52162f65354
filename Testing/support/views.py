"""Change the scan or the labels of an ear's view, in the atlas frame, without running the network again."""

from dataclasses import replace

import numpy as np

from temporalbone.findings.checklist.table import findings_of
from temporalbone.findings.statuses import judge
from temporalbone.imaging.geometry import Grid, Volume, apply
from temporalbone.imaging.resampling import resample, smooth
from temporalbone.imaging.tubes import outside_balls_mm


def with_values(view, array, **header):
    scan = view.survey.scan
    return replace(view, survey=replace(view.survey, scan=replace(scan, volume=scan.volume.having(array), **header)))


def scan_points_mm(view):
    return view.survey.in_atlas.grid.points_mm()


def painted(view, balls, hu):
    """With balls (x, y, z, radius) of a value, blurred as the sample's scanner would."""
    grid = Grid.over((balls[:, :3] - balls[:, 3:]).min(0) - 1.5, (balls[:, :3] + balls[:, 3:]).max(0) + 1.5, 0.15)
    inside = smooth(Volume(outside_balls_mm(grid, balls) < 0, grid.index_to_mm), 0.2)
    scan = view.survey.in_atlas
    share = resample(inside, scan.grid, padding="zeros").array
    noise = np.random.default_rng(0).normal(0, 30, share.shape)
    return with_values(view, (scan.array + share * (hu + noise - scan.array)).clip(-1024, 3071))


def edited(view, label, move):
    """Move each voxel of a structure, or drop it where `move` gives NaN."""
    array = view.labels.array.copy()
    to_atlas = view.survey.patient_to_atlas @ view.labels.index_to_mm
    points = move(apply(to_atlas, np.argwhere(array == label)))
    array[array == label] = 0
    array[tuple(apply(np.linalg.inv(to_atlas), points[np.isfinite(points[:, 0])]).round().astype(int).T)] = label
    return replace(view, labels=view.labels.having(array))


def doubts(view):
    """The reason for each structure that is not good, but the stapes, which the sample's slices never show well."""
    verdicts = judge(view, findings_of(view))
    return {name: verdict.reason for name, verdict in verdicts.items() if verdict.reason and name != "stapes"}
