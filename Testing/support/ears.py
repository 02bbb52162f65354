"""The sample's ear from stored labels, and changes to an ear's scan or labels in the atlas frame."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from temporalbone.anatomy.contents import Contents
from temporalbone.anatomy.departure_network import GRID
from temporalbone.anatomy.posed_scan import PosedScan
from temporalbone.assessment.assessing import assess
from temporalbone.atlas.atlas import Atlas
from temporalbone.atlas.pose import Pose
from temporalbone.imaging.geometry import MIRROR, Grid, Volume, apply
from temporalbone.imaging.masks import only_labels
from temporalbone.imaging.resampling import resample, smooth
from temporalbone.imaging.tubes import outside_balls_mm
from temporalbone.models.catalogue import model_folder
from temporalbone.models.files import WEIGHTS_FILE
from temporalbone.operations.cochlear_implant.operation import COCHLEAR_IMPLANT
from temporalbone.options import BUNDLED, Options
from temporalbone.results.edits import StoredEar
from temporalbone.results.folder import read_report
from temporalbone.results.reopening import ear_of
from temporalbone.results.result import EarResult, Result, notes_on
from temporalbone.scans.scan import Scan
from temporalbone.structures import CORE_STRUCTURES
from temporalbone.support.files import digest_of_file

SAMPLE = Path(__file__).parents[1] / "Stored" / "format-2" / "sample"


def stored_sample_ear(sample):
    """It is taken as the model's own work, whatever a test then does to its labels."""
    record = read_report(SAMPLE).ears["left"]
    scan = PosedScan(
        Scan(sample), Pose(np.array(record.atlas_to_lps), record.atlas_fit), Atlas.shipped(record.atlas_sha256)
    )
    return replace(ear_of(StoredEar.read(SAMPLE / "left.seg.nrrd", "left", record), scan), first_drawn=None)


def with_eight_structures(ear):
    labels = only_labels(ear.labels, [each.label for each in CORE_STRUCTURES])
    corners_mm = np.vstack([ear.masks[each].grid.corners_mm for each in CORE_STRUCTURES])
    return replace(
        ear,
        labels=labels.crop(labels.grid.box_around(corners_mm, 13)),
        sought=frozenset(CORE_STRUCTURES),
        unsure=ear.unsure.intersection(CORE_STRUCTURES),
        inferred={each: doubt for each, doubt in ear.inferred.items() if each in CORE_STRUCTURES},
    )


def result_of(*ears, plan=False):
    results = {ear.side: EarResult.of(ear, [COCHLEAR_IMPLANT] if plan else []) for ear in ears}
    options = Options(device="cpu", plan=plan)
    weights_sha256 = digest_of_file(model_folder(BUNDLED) / WEIGHTS_FILE)
    return Result(results, options, weights_sha256, notes_on(results, options, 1, from_landmarks=False))


def planned(ear):
    return EarResult.of(ear, [COCHLEAR_IMPLANT]).record


def with_record(result, **changes):
    """The left ear is said to be otherwise."""
    left = result.ears["left"]
    return replace(result, ears=result.ears | {"left": replace(left, record=replace(left.record, **changes))})


def with_little_bone(ear):
    """The scan ends 25 voxels from the labyrinth, for speed."""
    volume = ear.scan.source.volume
    return with_source(ear, volume=volume.crop(volume.grid.box_around(ear.scan.pose.centre_mm[None], 25)))


def with_source(ear, **changes):
    """The map of its contents stays the unchanged ear's, to save running the network. `mapped` draws a new one."""
    scan = replace(ear.scan, source=replace(ear.scan.source, **changes))
    vars(scan)["contents"] = ear.scan.contents
    return replace(ear, scan=scan)


def mapped(ear):
    return replace(ear, scan=replace(ear.scan))


def mirrored(ear):
    """The same ear in the scan's mirror image, where it is one of the other side."""
    source, pose = ear.scan.source, ear.scan.pose
    scan = PosedScan(
        replace(source, volume=source.volume.moved(MIRROR)), Pose(MIRROR @ pose.atlas_to_patient, pose.fit), ear.atlas
    )
    return replace(ear, scan=scan, labels=ear.labels.moved(MIRROR))


def with_values(ear, array, **header):
    return with_source(ear, volume=ear.scan.source.volume.having(array), **header)


def scan_points_mm(ear):
    return ear.scan.in_atlas.grid.points_mm()


def painted(ear, balls, hu):
    """With balls (x, y, z, radius) of a value, blurred as the sample's scanner would."""
    grid = Grid.over((balls[:, :3] - balls[:, 3:]).min(0) - 1.5, (balls[:, :3] + balls[:, 3:]).max(0) + 1.5, 0.15)
    inside = smooth(Volume(outside_balls_mm(grid, balls) < 0, grid.index_to_mm), 0.2)
    scan = ear.scan.in_atlas
    share = resample(inside, scan.grid, padding="zeros").array
    noise = np.random.default_rng(0).normal(0, 30, share.shape)
    return with_values(ear, (scan.array + share * (hu + noise - scan.array)).clip(-1024, 3071))


def departing(ear, balls, content, hu):
    """With balls that the map of contents surely takes for a kind of departure, whatever the network would say."""
    ear = painted(ear, np.array(balls, float), hu)
    before = ear.scan.contents
    inside = outside_balls_mm(GRID, np.array(balls, float)) < 0
    vars(ear.scan)["contents"] = Contents(
        np.where(inside, hu, before.hu),
        np.where(inside, content, before.classes).astype(np.uint8),
        np.where(inside, 1, before.departure_probability),
    )
    return ear


def with_a_mass(ear):
    """In the attic. The network finds it by itself, so a result that is opened again has it too."""
    return mapped(painted(ear, np.array([[-8.0, 0.5, 2.5, 3.0]]), 40))


def edited(ear, label, move):
    """Move each voxel of a structure, or drop it where `move` gives NaN."""
    array = ear.labels.array.copy()
    to_atlas = ear.scan.patient_to_atlas @ ear.labels.index_to_mm
    points = move(apply(to_atlas, np.argwhere(array == label)))
    array[array == label] = 0
    array[tuple(apply(np.linalg.inv(to_atlas), points[np.isfinite(points[:, 0])]).round().astype(int).T)] = label
    return replace(ear, labels=ear.labels.having(array))


def doubts(ear):
    """The reason for each structure that is not good, but the stapes, which the sample's slices never show well."""
    return {name: verdict.reason for name, verdict in assess(ear).flagged.items() if name != "stapes"}
