"""A model that is ready to run: it gives the probabilities at a posed scan, and makes an ear of them."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np

from ..anatomy.ear import Ear
from ..anatomy.posed_scan import PosedScan
from ..imaging.geometry import Volume
from ..models.loading import conventions_of, load_model
from ..models.model import Model
from ..network.devices import choose_device
from ..network.fallback import GpuOrCpu
from ..options import Options
from ..structures import EAR_CANAL, Structure
from ..support.progress import Progress, silent
from .ear_canal import back_wall_mm
from .labelling import Labelling
from .prediction import EarImage, Predictor, ProbabilityMap, windows_of


class Labeller:
    def __init__(self, model: Model, options: Options, devices: GpuOrCpu, for_planning: Collection[Structure]) -> None:
        """Of the structures that a plain segmentation leaves out, only those `for_planning` are drawn."""
        self.spec = spec = model.spec
        self.options = options
        self.devices = devices
        self.conventions = conventions_of(spec)
        self.for_planning = [each for each in for_planning if each.label in spec.further_labels]
        windows = {each.name: windows_of(each, options.overlap) for each in spec.passes}
        labels = [each.label for each in (*self.for_planning, EAR_CANAL)]
        priors = self.conventions.atlas.probabilities
        self.predictor = cache(lambda device: Predictor(model, priors, device, windows, labels))

    def probabilities(self, scan: PosedScan, progress: Progress = silent) -> list[ProbabilityMap]:
        network_axes = self.conventions.network_axes.get(scan.pose.side)
        image = EarImage(scan.in_atlas, scan.calibration.gain, scan.calibration.offset, network_axes)
        return self.devices.run(lambda device: self.predictor(device)(image, progress))

    def ear_of(self, scan: PosedScan, maps: list[ProbabilityMap]) -> Ear:
        """The structures for planning come second, so that planning an ear never changes its others."""
        is_canal_learnt = EAR_CANAL.label in self.spec.further_labels and not scan.is_too_coarse_for(EAR_CANAL)
        canal = next((each for each in maps if each.label == EAR_CANAL.label and is_canal_learnt), None)
        unlabelled = Ear(
            scan=scan,
            labels=Volume(np.zeros((1, 1, 1), np.uint8), np.eye(4)),
            ear_canal_wall_mm=back_wall_mm(canal, scan.atlas.places.bony_ear_canal) if canal else None,
        )
        labelling = Labelling(
            spec=self.spec,
            devices=self.devices,
            enforces_anatomy=self.options.remove_islands and self.spec.islands == "by anatomy",
            islands=self.spec.islands if self.options.remove_islands else None,
            grid=self.options.grid,
        )
        return self.add_for_planning(labelling.add(unlabelled, self.spec.structures, maps), maps)

    def add_for_planning(self, ear: Ear, maps: list[ProbabilityMap]) -> Ear:
        wanted = lacking(ear, self.for_planning)
        return Labelling(spec=self.spec, devices=self.devices).add(ear, wanted, maps) if wanted else ear


def lacking(ear: Ear, structures: Collection[Structure]) -> list[Structure]:
    """One that a person has drawn, or that a model has looked for already, is left as it is."""
    return [structure for structure in structures if structure not in ear.fingerprints]


def with_structures(
    ear: Ear, structures: Collection[Structure], devices: GpuOrCpu | None = None, progress: Progress = silent
) -> Ear:
    """The bundled model draws those that the ear lacks, whichever model drew its others."""
    if not (wanted := lacking(ear, structures)):
        return ear
    model = load_model()
    passes = tuple(each for each in model.spec.passes if any(structure.label in each.labels for structure in wanted))
    needed = replace(model, spec=replace(model.spec, passes=passes))
    labeller = Labeller(needed, Options(), devices or GpuOrCpu(choose_device("auto")), wanted)
    return labeller.add_for_planning(ear, labeller.probabilities(ear.scan, progress))
