"""The steps from a scan to its segmented ears. The command line, batches and Slicer all run these."""

from pathlib import Path

import numpy as np

from .atlas.atlas import Atlas
from .atlas.calibration import calibrate
from .atlas.pose import Pose
from .geometry import Array, apply
from .locating import locate
from .network.devices import CPU, choose_device
from .network.fallback import GpuOrCpu
from .network.model import Model
from .network.prediction import EarImage
from .options import Options
from .progress import Progress, portion, silent
from .results import checks, labelling
from .results.ear import Ear, Result
from .results.islands import remove_islands
from .results.warnings import ear_warnings, notes_on
from .scans.reading import Candidate, candidates
from .scans.scan import Scan, check_grid


class Segmenter:
    """Holds the model and the atlas, for any number of scans."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options or Options()
        self.model, self.atlas = Model.load(self.options.model), Atlas.load()
        self.runner = GpuOrCpu(
            self.model, self.atlas.probabilities, choose_device(self.options.device), self.options.overlap
        )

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
        sides, ears = self.options.sides, {}
        for scan, pose in locate(scans, sides, landmarks_mm, self.atlas, CPU, portion(progress, 0, 0.3)):
            start, width = 0.3 + 0.7 * len(ears) / len(sides), 0.7 / len(sides)
            ears[pose.side] = self.segment_ear(scan, pose, portion(progress, start, start + width))
        progress("Done", 1.0)
        return Result(ears, self.options, notes_on(ears, sides, len(scans), bool(landmarks_mm)) + self.runner.notes)

    def segment_ear(self, scan: Scan, pose: Pose, progress: Progress = silent) -> Ear:
        field, to_patient, voxel_mm = scan.volume.grid, pose.atlas_to_patient, scan.voxel_mm(pose.centre_mm)
        scale = calibrate(scan.volume, pose, self.atlas.template)
        image = EarImage(scan.volume.moved(np.linalg.inv(to_patient)), scale.gain, scale.offset)
        clouds = self.runner(image, lambda stage, share: progress(f"{stage} on the {pose.side} ear", 0.8 * share))
        unseen = [structure.label for structure in checks.too_coarse_for(voxel_mm)]
        clouds = [cloud for cloud in clouds if cloud.label not in unseen]

        progress(f"Labelling the {pose.side} ear", 0.8)
        extent, on_scan = labelling.extent_mm(clouds, to_patient), self.options.grid == "scan"
        grid = (
            field.crop(field.box_around(extent, 3))
            if on_scan
            else labelling.fine_grid(field, extent, self.model.plan.spacing_mm)
        )
        drawn = labelling.label_voxels(clouds, to_patient, grid, field)
        labels = remove_islands(drawn.labels) if self.options.remove_islands else drawn.labels

        verdicts = checks.judge(checks.Evidence(labels, drawn.confidence, pose, field, voxel_mm, self.atlas))
        landmarks = {name: apply(to_patient, point) for name, point in self.atlas.landmarks_mm.items()}
        warnings = ear_warnings(scan, pose, scale, voxel_mm)
        return Ear(pose, labels, landmarks, verdicts, warnings, voxel_mm, scan.series, field if on_scan else None)
