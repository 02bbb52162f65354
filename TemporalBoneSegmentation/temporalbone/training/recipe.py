"""Make the bundled atlas and weights: `python -m temporalbone.training.recipe ANATOMY`.

Each step is skipped once its files exist in the work folder, and training resumes from its checkpoint. With those
files at hand, training needs neither SimpleITK nor VTK.
"""

import argparse
import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from ..atlas.shipped import digest_of
from ..models.catalogue import first_bundled_model, model_folder
from ..models.model import Model
from ..network.devices import choose_device
from ..network.pwd3dnet import PWD3DNet
from ..network.spec import Pass
from ..options import BUNDLED
from ..support.files import replacing
from . import bundled
from .batches import Batches
from .cases import Case
from .loop import Trainer
from .networks import carried_over

_log = logging.getLogger(__name__)
_LOG_EVERY_STEPS = 100


def prepare_arrays(anatomy: Path, work: Path) -> None:
    """Write the library, the real cases and the atlas into the work folder."""
    from ..simulation import mean_ear
    from ..simulation.anatomy.preparation import prepare
    from .sharp_ear import sharp_cases

    head = anatomy.parent / "scans" / "visible-human.nrrd"
    library, mean_shapes, cases = prepare(anatomy, head, anatomy.parent / "labyrinth-ct" / "train")
    (work / "cases").mkdir(parents=True, exist_ok=True)
    library.save(work / "library.npz")
    for name, case in cases.items():
        known = tuple(np.unique(case.labels.array)[1:].tolist())
        Case(case.hu, case.labels, known).save(work / "cases" / f"{name}.npz")
    for name, sharp in sharp_cases(anatomy.parent / "sharp-head", first_bundled_model()).items():
        sharp.save(work / "cases" / f"{name}.npz")
    image = mean_ear.micro_ct(library, mean_shapes)
    whole_ears = [variant for variant in bundled.training_variants(library) if not variant.donor.startswith("lab")]
    atlas = mean_ear.atlas_of(library, whole_ears, image)
    atlas.save(work / "models" / "atlas", image)
    with replacing(work / "probabilities.npz") as path, path.open("wb") as file:
        channels = {structure.name: channel.array for structure, channel in atlas.probabilities.items()}
        np.savez_compressed(file, index_to_mm=atlas.template.index_to_mm, **channels)  # type: ignore[arg-type]


def run_with_a_log(trainer: Trainer, batches: Batches, workers: int, stop_at: int | None = None) -> None:
    losses = []
    for done in trainer.run(batches, workers, stop_at):
        losses.append(done.loss)
        if done.step % _LOG_EVERY_STEPS == 0:
            _log.info("%s: step %d of %d, loss %.3f", batches.network_pass.name, done.step, done.steps, np.mean(losses))
            losses.clear()


@dataclass(frozen=True)
class Recipe:
    work: Path
    device: torch.device
    workers: int = 0
    bfloat16: bool = False
    stop_at: int | None = None

    def run(self, start: Model, first_round: int = 1) -> None:
        for number in range(first_round, len(bundled.ROUNDS) + 1):
            networks = {each.name: self.train(each, start, number) for each in bundled.PASSES}
            spec = bundled.spec_for(digest_of(self.work / "models" / "atlas"))
            Model(spec, networks).save(self.work / "models" / "bundled")
            start = Model.load(self.work / "models" / "bundled")

    def train(self, network_pass: Pass, start: Model, round_number: int) -> PWD3DNet:
        """Train one network for one round. A network that the start lacks begins as the first that has its classes."""
        alike = [each for each in start.spec.passes if network_pass.labels[0] in each.labels]
        network = carried_over(start.networks[alike[0].name], alike[0], network_pass)
        schedules = bundled.ROUNDS[round_number - 1]
        if network_pass.name not in schedules:
            return network
        schedule = replace(schedules[network_pass.name], bfloat16_on_cpu=self.bfloat16)
        trainer = Trainer(network, schedule, self.work / f"{network_pass.name}-{round_number}.checkpoint", self.device)
        run_with_a_log(trainer, bundled.batches_for(network_pass, self.work, round_number), self.workers, self.stop_at)
        return trainer.average


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "anatomy", type=Path, help="the anatomy folder, with scans/, sharp-head/ and labyrinth-ct/ beside it"
    )
    parser.add_argument("--work", type=Path, default=Path("work"), help="the result is its models/ folder")
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda", "mps"))
    parser.add_argument("--workers", type=int, default=0, help="processes that simulate windows")
    parser.add_argument("--stop-at", type=int, metavar="STEP", help="stop each network's training here, for now")
    parser.add_argument("--bfloat16", action="store_true", help="on a CPU that has the type, it halves the time")
    parser.add_argument("--last-round", action="store_true", help="run only that, from the weights that are shipped")
    parser.add_argument("--only", choices=list(bundled.MIXES), help="one network, through the first round to be run")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if not (arguments.work / "probabilities.npz").exists():
        _log.info("Preparing the anatomy and the atlas")
        prepare_arrays(arguments.anatomy.resolve(), arguments.work)
    torch.set_flush_denormal(True)  # Only now: it holds for the whole process, and the preparation crashes under it.
    device = choose_device(arguments.device)
    recipe = Recipe(arguments.work, device, arguments.workers, arguments.bfloat16, arguments.stop_at)
    start = Model.load(model_folder(BUNDLED) if arguments.last_round else first_bundled_model())
    first_round = len(bundled.ROUNDS) if arguments.last_round else 1
    if arguments.only:
        recipe.train(next(each for each in bundled.PASSES if each.name == arguments.only), start, first_round)
        return
    recipe.run(start, first_round)
    _log.info("The atlas and the model are in %s", arguments.work / "models")


if __name__ == "__main__":
    main()
