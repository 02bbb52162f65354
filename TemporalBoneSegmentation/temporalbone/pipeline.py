"""The steps from a scan to its segmented ears. The command line, batches and Slicer all run these."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from .atlas.finder import find_ears
from .atlas.locating import Locator
from .atlas.pose import Pose
from .doubt import Doubt
from .ear import Ear, Result
from .findings.survey import Survey
from .findings.view import EarView
from .findings.warnings import ear_warnings, notes_on
from .imaging.geometry import Array, Grid, Volume
from .labelling import voxels
from .labelling.anatomy import with_anatomy
from .labelling.ear_canal import back_wall_mm
from .loading import conventions_of, load_micro_ct, load_model
from .network.devices import choose_device
from .network.fallback import GpuOrCpu
from .network.prediction import EarImage, Predictor, ProbabilityMap, windows_of
from .options import Options
from .planner import Planner
from .planning.arrays import known_arrays
from .planning.assembly import assemble_and_plan
from .planning.further import with_further_structures
from .progress import Progress, portion, silent
from .scans.reading import Candidate, candidates
from .scans.scan import Scan, check_grid
from .structures import BY_LABEL, EAR_CANAL, FURTHER_STRUCTURES, SIDES, Side, Structure

_FINDING_SHARE = 0.3
_SEEN_SHARE = 0.75
"""Of the progress bar."""


@dataclass(frozen=True, eq=False)
class _Seen:
    """What the networks made of one ear."""

    survey: Survey
    image: EarImage
    maps: list[ProbabilityMap]
    registered: bool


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
        wanted = self.model.spec.further_labels if options.plan else [EAR_CANAL.label]
        self.predictor = cache(lambda device: Predictor(self.model, self.atlas.probabilities, device, windows, wanted))
        if options.plan:
            known_arrays()  # A fault in the user's file is reported before any work is done.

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
        locator = Locator(sides, landmarks_mm, self.atlas, self.find)
        found = locator.ears_in(scans, portion(progress, 0, _FINDING_SHARE))
        stages = np.linspace(_FINDING_SHARE, _SEEN_SHARE, len(sides) + 1).tolist()
        seen = [self._see(*each, portion(progress, *stages[n : n + 2])) for n, each in enumerate(found)]
        progress("Labelling and planning" if self.options.plan else "Labelling", _SEEN_SHARE)
        # Unlike the networks, what follows keeps only one core busy for each ear.
        with ThreadPoolExecutor(min(len(SIDES), self.devices.most_threads)) as threads:
            ears = {ear.pose.side: ear for ear in threads.map(self._drawn, seen)}
        progress("Done", 1.0)
        notes = notes_on(ears, self.options, len(scans), bool(landmarks_mm)) + locator.notes + self.devices.notes
        return Result(ears, self.options, self.model.weights_sha256, notes)

    def _see(self, scan: Scan, pose: Pose, progress: Progress) -> _Seen:
        refined = self.micro_ct[pose.side].refine(scan.volume, pose) if self.micro_ct else pose
        survey = Survey(scan, refined or pose, self.atlas)

        def report(stage: str, share: float) -> None:
            progress(f"{stage}, {pose.side} ear", share)

        calibration = survey.calibration
        network_axes = self.conventions.network_axes.get(pose.side)
        image = EarImage(survey.in_atlas, calibration.gain, calibration.offset, network_axes)
        maps = self.devices.run(lambda device: self.predictor(device)(image, report))
        return _Seen(survey, image, maps, registered=refined is not None)

    def _drawn(self, seen: _Seen) -> Ear:
        survey = seen.survey
        to_patient = survey.pose.atlas_to_patient
        field = survey.scan.volume.grid
        maps = [each for each in seen.maps if not survey.is_too_coarse_for(BY_LABEL[each.label])]
        further = [each for each in maps if each.label in self.model.spec.further_labels]
        canal = next((each for each in further if each.label == EAR_CANAL.label), None)
        maps = [each for each in maps if each.label not in self.model.spec.further_labels]

        inferred: dict[Structure, Doubt] = {}
        if self.conventions.mends_anatomy and self.options.remove_islands:
            maps, inferred = with_anatomy(maps, seen.image, self.atlas)
        grid = self._output_grid(maps, survey.pose, field)
        log_odds = self.model.spec.log_odds
        drawn = self.devices.run(partial(voxels.label_voxels, maps, to_patient, grid, field, log_odds=log_odds))
        labels = voxels.without_padding(drawn.labels, survey.field, survey.patient_to_atlas)
        labels = self.conventions.remove_islands(labels) if self.options.remove_islands else labels

        view = EarView(
            survey=survey,
            labels=labels,
            sought=frozenset(self.model.spec.structures),
            unsure=self.model.spec.unsure_of(drawn.confidence),
            inferred=inferred,
            ear_canal_wall_mm=back_wall_mm(canal, self.atlas.places.bony_ear_canal) if canal else None,
        )
        if self.options.plan:
            view = self._with_further_structures(view, further)
        ear = assemble_and_plan(view, ear_warnings(survey, registered=seen.registered))
        return replace(ear, whole_grid=field) if self.options.grid == "scan" else ear

    def _with_further_structures(self, view: EarView, maps: list[ProbabilityMap]) -> EarView:
        """What the model has not learnt is left to the bundled one."""
        learnt = [BY_LABEL[label] for label in self.model.spec.further_labels]
        if learnt:
            view = with_further_structures(view, learnt, maps, self.model.spec, self.devices)
        return view if len(learnt) == len(FURTHER_STRUCTURES) else self._planner.with_further_structures(view)

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.devices)

    def find(self, scan: Volume) -> dict[Side, Pose]:
        return self.devices.run(partial(find_ears, scan, self.atlas))

    def _output_grid(self, maps: list[ProbabilityMap], pose: Pose, field: Grid) -> Grid:
        extent_mm = voxels.extent_mm(maps, pose.atlas_to_patient)
        if self.options.grid == "scan":
            return field.crop(field.box_around(extent_mm, 3))
        return voxels.fine_grid(field, extent_mm, self.model.spec.spacing_mm)
