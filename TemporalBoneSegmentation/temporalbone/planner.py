"""Plan an ear that is segmented already, whichever model drew it and however it has been corrected."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from .atlas.atlas import Atlas
from .ear import Ear
from .findings.assembly import assemble
from .findings.survey import Survey
from .findings.view import EarView
from .imaging.geometry import Volume
from .loading import load_model
from .network.devices import choose_device
from .network.fallback import GpuOrCpu
from .network.prediction import EarImage, Predictor
from .options import DeviceChoice
from .planning.assembly import assemble_and_plan
from .planning.further import lacking, with_further_structures
from .progress import Progress, silent
from .results.reopening import reopened_views
from .scans.scan import Scan
from .structures import FURTHER_STRUCTURES, SIDES, Structure


class Planner:
    """Draws the further structures with the bundled model."""

    def __init__(self, devices: GpuOrCpu) -> None:
        model = load_model()
        further = set(model.spec.further_labels)
        passes = tuple(each for each in model.spec.passes if further.intersection(each.labels))
        self.model = replace(model, spec=replace(model.spec, passes=passes))
        self.devices = devices
        priors = Atlas.shipped(model.spec.atlas_sha256).probabilities
        windows = {each.name: each.windows for each in passes}
        self.predictor = cache(lambda device: Predictor(self.model, priors, device, windows, further))

    def with_further_structures(
        self, view: EarView, taken: Sequence[Volume] = (), progress: Progress = silent
    ) -> EarView:
        if not lacking(view):
            return replace(view, planned=True)
        calibration = view.survey.calibration
        image = EarImage(view.survey.in_atlas, calibration.gain, calibration.offset)
        maps = self.devices.run(lambda device: self.predictor(device)(image, progress))
        return with_further_structures(view, FURTHER_STRUCTURES, maps, self.model.spec, self.devices, taken)


def plan_result(
    folder: Path, scan: Scan, device: DeviceChoice = "auto", progress: Progress = silent
) -> list[tuple[Ear, list[Structure]]]:
    """Each ear of a result folder with its plan, and the structures that it has gained. The folder is only read."""
    planner = Planner(GpuOrCpu(choose_device(device)))
    ears = []
    for view, stored in reopened_views(folder, scan, SIDES):
        own = stored.segments.own
        planned = planner.with_further_structures(view, [segment.mask for segment in own], progress)
        ears.append((replace(assemble_and_plan(planned, stored.entry["warnings"]), own_segments=own), lacking(view)))
    return ears


def with_every_structure(ear: Ear) -> Ear:
    """With those of the further structures that it lacks. What is said of the others stays as it is."""
    scan = Scan(ear.hu, thickness_mm=ear.voxel_mm[2])
    view = EarView(
        survey=Survey(scan, ear.pose, ear.atlas), labels=ear.labels, sought=frozenset(ear.judged), unsure=frozenset()
    )
    if not lacking(view):
        return ear
    planner = Planner(GpuOrCpu(choose_device("auto")))
    view = planner.with_further_structures(view, [each.mask for each in ear.own_segments])
    drawn = assemble(replace(view, planned=False), [])
    return replace(ear, labels=drawn.labels, structures=drawn.structures | ear.structures)
