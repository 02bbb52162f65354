"""The steps from a scan to its result. The command line, batches and Slicer all run these."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from .anatomy.posed_scan import PosedScan
from .atlas.finder import find_ears
from .atlas.locating import Locator
from .atlas.pose import Pose
from .imaging.geometry import Array, Volume
from .models.loading import load_micro_ct, load_model
from .network.devices import choose_device
from .network.fallback import GpuOrCpu
from .operations.table import operations_named, structures_for
from .options import Options
from .results.result import EarResult, Result, notes_on
from .scans.reading import Candidate, candidates
from .scans.scan import Scan, check_grid
from .segmentation.labeller import Labeller, with_structures
from .segmentation.prediction import ProbabilityMap
from .structures import SIDES, Side
from .support.progress import Progress, portion, silent

# The progress bar stands here when the ears are found, and when the networks have run.
_FOUND_SHARE = 0.3
_PREDICTED_SHARE = 0.75


class Segmenter:
    """Holds the model and its atlas, for any number of scans."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options = options or Options()
        self.operations = operations_named(options.planned)
        for operation in self.operations:
            operation.check_settings()
        self.model = load_model(options.model)
        self.devices = GpuOrCpu(choose_device(options.device))
        self.labeller = Labeller(self.model, options, self.devices, structures_for(self.operations))
        self.atlas = self.labeller.conventions.atlas
        self.micro_ct = load_micro_ct(options.atlas or self.labeller.conventions.micro_ct_name, self.atlas)

    def segment(
        self,
        source: str | PathLike[str] | Scan,
        landmarks_mm: dict[str, Array] | None = None,
        series: str | None = None,
        progress: Progress = silent,
    ) -> Result:
        """`source` is an image file, or a DICOM folder, zip or file."""
        if isinstance(source, Scan):
            check_grid(source.volume.grid)
        scans = [Candidate(lambda: source)] if isinstance(source, Scan) else candidates(Path(source), series)
        locator = Locator(self.options.sides, landmarks_mm, self.atlas, self.find)
        found = locator.ears_in(scans, portion(progress, 0, _FOUND_SHARE))
        shares = np.linspace(_FOUND_SHARE, _PREDICTED_SHARE, len(self.options.sides) + 1).tolist()
        posed, maps = [], []
        for n, (scan, pose) in enumerate(found):
            posed.append(PosedScan(scan, self._refined(scan, pose), self.atlas))
            maps.append(self._probabilities(posed[-1], portion(progress, shares[n], shares[n + 1])))
        progress("Labelling and planning" if self.operations else "Labelling", _PREDICTED_SHARE)
        # Unlike the networks, what follows keeps only one core busy for each ear.
        with ThreadPoolExecutor(min(len(SIDES), self.devices.most_threads)) as threads:
            ears = {each.ear.side: each for each in threads.map(self._result_of, posed, maps)}
        progress("Done", 1.0)
        notes = notes_on(ears, self.options, len(scans), bool(landmarks_mm)) + locator.notes + self.devices.notes
        return Result(ears, self.options, self.model.weights_sha256, notes)

    def find(self, scan: Volume) -> dict[Side, Pose]:
        return self.devices.run(partial(find_ears, scan, self.atlas))

    def _refined(self, scan: Scan, pose: Pose) -> Pose:
        if not self.micro_ct:
            return pose
        return self.micro_ct[pose.side].refine(scan.volume, pose) or replace(pose, refinement_failed=True)

    def _probabilities(self, scan: PosedScan, progress: Progress) -> list[ProbabilityMap]:
        return self.labeller.probabilities(scan, lambda stage, share: progress(f"{stage}, {scan.pose.side} ear", share))

    def _result_of(self, scan: PosedScan, maps: list[ProbabilityMap]) -> EarResult:
        ear = with_structures(self.labeller.ear_of(scan, maps), structures_for(self.operations), self.devices)
        return EarResult.of(ear, self.operations)
