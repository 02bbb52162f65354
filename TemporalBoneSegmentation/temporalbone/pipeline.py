"""The steps from a scan to its segmented ears. The command line, batches and Slicer all run these."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from .atlas.calibration import calibrate
from .atlas.finder import find_ears
from .atlas.locating import locate
from .atlas.pose import Pose
from .ear import Ear, Result
from .findings.assembly import assemble
from .findings.statuses import is_too_coarse_for
from .findings.view import EarView
from .findings.warnings import ear_warnings, notes_on
from .imaging.geometry import Array, Grid, Volume
from .labelling import voxels
from .labelling.anatomy import with_anatomy
from .loading import conventions_of, load_micro_ct, load_model
from .network.devices import choose_device
from .network.fallback import GpuOrCpu
from .network.prediction import EarImage, Predictor, ProbabilityMap, windows_of
from .options import Options
from .progress import Progress, portion, silent
from .scans.reading import Candidate, candidates
from .scans.scan import Scan, check_grid
from .structures import BY_LABEL, Side, Structure

_FINDING_SHARE = 0.3
"""Of the progress bar."""


class Segmenter:
    """Holds the model and its atlas, for any number of scans."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options = options or Options()
        self.model = load_model(options.model)
        self.conventions = conventions_of(self.model.spec)
        self.atlas = self.conventions.atlas
        self.micro_ct = load_micro_ct(options.atlas or self.conventions.micro_ct_name, self.atlas)
        self.devices = GpuOrCpu(choose_device(options.device))
        windows = {each.name: windows_of(each, options.overlap) for each in self.model.spec.passes}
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
        sides = self.options.sides
        found = locate(scans, sides, landmarks_mm, self.atlas, self._find, portion(progress, 0, _FINDING_SHARE))
        stages = np.linspace(_FINDING_SHARE, 1, len(sides) + 1).tolist()
        ears: dict[Side, Ear] = {}
        for n, (scan, pose) in enumerate(found):
            ears[pose.side] = self.segment_ear(scan, pose, portion(progress, stages[n], stages[n + 1]))
        progress("Done", 1.0)
        notes = notes_on(ears, self.options, len(scans), bool(landmarks_mm)) + self.devices.notes
        return Result(ears, self.options, self.model.weights_sha256, notes)

    def segment_ear(self, scan: Scan, pose: Pose, progress: Progress = silent) -> Ear:
        refined = self.micro_ct[pose.side].refine(scan.volume, pose) if self.micro_ct else pose
        pose = refined or pose
        field = scan.volume.grid
        voxel_mm = scan.voxel_mm(pose.centre_mm)
        calibration = calibrate(scan.volume, pose, self.atlas.template)

        def report(stage: str, share: float) -> None:
            progress(f"{stage}, {pose.side} ear", 0.8 * share)

        in_atlas = scan.volume.moved(np.linalg.inv(pose.atlas_to_patient))
        image = EarImage(in_atlas, calibration.gain, calibration.offset, self.conventions.network_axes.get(pose.side))
        maps = self.devices.run(lambda device: self.predictor(device)(image, report))
        maps = [each for each in maps if not is_too_coarse_for(BY_LABEL[each.label], voxel_mm)]

        report("Labelling", 1.0)
        inferred: dict[Structure, str] = {}
        if self.conventions.mends_anatomy and self.options.remove_islands:
            maps, inferred = with_anatomy(maps, image, self.atlas)
        grid = self._output_grid(maps, pose, field)
        drawn = self.devices.run(partial(voxels.label_voxels, maps, pose.atlas_to_patient, grid, field))
        labels = self.conventions.remove_islands(drawn.labels) if self.options.remove_islands else drawn.labels

        view = EarView(
            scan=scan,
            calibration=calibration,
            voxel_mm=voxel_mm,
            atlas=self.atlas,
            pose=pose,
            labels=labels,
            sought=frozenset(self.model.spec.structures),
            unsure=self.model.spec.unsure_of(drawn.confidence),
            inferred=inferred,
        )
        ear = assemble(view, ear_warnings(scan, pose, calibration, voxel_mm, registered=refined is not None))
        return replace(ear, whole_grid=field) if self.options.grid == "scan" else ear

    def _find(self, scan: Volume) -> dict[Side, Pose]:
        return self.devices.run(partial(find_ears, scan, self.atlas))

    def _output_grid(self, maps: list[ProbabilityMap], pose: Pose, field: Grid) -> Grid:
        extent_mm = voxels.extent_mm(maps, pose.atlas_to_patient)
        if self.options.grid == "scan":
            return field.crop(field.box_around(extent_mm, 3))
        return voxels.fine_grid(field, extent_mm, self.model.spec.spacing_mm)
