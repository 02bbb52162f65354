"""The steps from a scan to its segmented ears. The command line, batches and Slicer all run these."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from .atlas.atlas import Atlas
from .atlas.calibration import calibrate
from .atlas.micro_ct import load_micro_ct
from .atlas.pose import Pose
from .geometry import Array, Grid, apply
from .locating import locate
from .measuring.measurements import measure
from .network.catalogue import RELEASED, is_added
from .network.devices import choose_device
from .network.fallback import GpuOrCpu
from .network.model import Model
from .network.prediction import Cloud, EarImage, Predictor, windows_of
from .options import Options
from .progress import Progress, portion, silent
from .release.atlases import network_axes
from .results import checks, labelling, warnings
from .results.ear import REGION, Ear, Result
from .results.islands import ISLAND_RULES
from .scans.reading import Candidate, candidates
from .scans.scan import Scan, check_grid
from .structures import Side


class Segmenter:
    """Holds the model and the atlas, for any number of scans."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options = options or Options()
        self.model, self.atlas, self.devices = (
            Model.load(options.model),
            Atlas.load(),
            GpuOrCpu(choose_device(options.device)),
        )
        self.released_pose = self.model.plan.atlas == RELEASED
        own_atlas = RELEASED if self.released_pose and is_added(RELEASED) else "bundled"
        self.micro_ct = load_micro_ct(options.atlas or own_atlas, self.atlas)
        windows = {one.name: windows_of(one, options.overlap) for one in self.model.plan.passes}
        self.predictor = cache(lambda device: Predictor(self.model, self.atlas.probabilities, device, windows))

    def segment(
        self,
        source: Path | Scan,
        landmarks_mm: dict[str, Array] | None = None,
        series: str | None = None,
        progress: Progress = silent,
    ) -> Result:
        if isinstance(source, Scan):
            check_grid(source.volume.grid)
        scans = [Candidate(lambda: source)] if isinstance(source, Scan) else candidates(source, series)
        sides, ears = self.options.sides, dict[Side, Ear]()
        for scan, pose in locate(scans, sides, landmarks_mm, self.atlas, self.devices, portion(progress, 0, 0.3)):
            start, width = 0.3 + 0.7 * len(ears) / len(sides), 0.7 / len(sides)
            ears[pose.side] = self.segment_ear(scan, pose, portion(progress, start, start + width))
        progress("Done", 1.0)
        return Result(
            ears,
            self.options,
            warnings.notes_on(ears, self.options, len(scans), bool(landmarks_mm)) + self.devices.notes,
        )

    def segment_ear(self, scan: Scan, pose: Pose, progress: Progress = silent) -> Ear:
        refined = self.micro_ct[pose.side].refine(scan.volume, pose) if self.micro_ct else pose
        pose = refined or pose
        field, to_patient, voxel_mm = scan.volume.grid, pose.atlas_to_patient, scan.voxel_mm(pose.centre_mm)
        scale = calibrate(scan.volume, pose, self.atlas.template)
        axes = network_axes(pose.side, self.atlas.landmarks_mm) if self.released_pose else None
        image = EarImage(scan.volume.moved(np.linalg.inv(to_patient)), scale.gain, scale.offset, axes)

        def report(stage: str, share: float) -> None:
            progress(f"{stage}, {pose.side} ear", 0.8 * share)

        clouds = self.devices.run(lambda device: self.predictor(device)(image, report))
        left_empty = {structure.label for structure in checks.too_coarse_for(voxel_mm)}
        clouds = [cloud for cloud in clouds if cloud.label not in left_empty]
        report("Labelling", 1.0)
        grid = self._output_grid(clouds, pose, field)
        drawn = self.devices.run(lambda device: labelling.label_voxels(clouds, to_patient, grid, field, device))
        labels = ISLAND_RULES[self.model.plan.islands](drawn.labels) if self.options.remove_islands else drawn.labels

        hu = image.hu_around(REGION)
        assert hu is not None
        ear = Ear(
            pose=pose,
            labels=labels,
            hu=hu.moved(to_patient),
            landmarks_lps_mm={name: apply(to_patient, point) for name, point in self.atlas.landmarks_mm.items()},
            structures=checks.judge(
                checks.Evidence(labels, drawn.confidence, pose, field, voxel_mm, self.atlas), self.model.plan.structures
            ),
            warnings=warnings.ear_warnings(scan, pose, scale, voxel_mm, refined is not None),
            voxel_mm=voxel_mm,
            to_hu=(scale.gain, scale.offset),
            series=scan.series,
            whole_grid=field if self.options.grid == "scan" else None,
        )
        return replace(ear, measurements=measure(ear, self.atlas))

    def _output_grid(self, clouds: list[Cloud], pose: Pose, field: Grid) -> Grid:
        extent = labelling.extent_mm(clouds, pose.atlas_to_patient)
        if self.options.grid == "scan":
            return field.crop(field.box_around(extent, 3))
        return labelling.fine_grid(field, extent, self.model.plan.spacing_mm)
