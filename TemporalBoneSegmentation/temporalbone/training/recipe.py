"""Make the bundled atlas and weights: `python -m temporalbone.training.recipe ANATOMY`.

Each step is skipped once its files exist in the work folder, and training resumes from its checkpoint. With those
files at hand, training needs neither SimpleITK nor VTK.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import torch

from ..atlas.shipped import digest_of
from ..files import replacing
from ..network.devices import choose_device
from ..network.model import Model
from . import bundled
from .cases import Case

_log = logging.getLogger(__name__)
_STEPS_A_LINE = 100


def prepare_arrays(anatomy: Path, work: Path) -> None:
    """Write the library, the real cases and the atlas into the work folder."""
    from ..simulation import mean_ear
    from ..simulation.anatomy.preparation import Sources, prepare

    data = Sources(anatomy, anatomy.parent / "scans" / "visible-human.nrrd", anatomy.parent / "labyrinth-ct" / "train")
    library, mean_shapes, cases = prepare(data)
    (work / "cases").mkdir(parents=True, exist_ok=True)
    library.save(work / "library.npz")
    for name, case in cases.items():
        Case(case.hu, case.labels, tuple(np.unique(case.labels.array)[1:].tolist())).save(
            work / "cases" / f"{name}.npz"
        )
    image = mean_ear.micro_ct(library, mean_shapes)
    whole_ears = [variant for variant in bundled.training_variants(library) if not variant.donor.startswith("lab")]
    atlas = mean_ear.atlas_of(library, whole_ears, image)
    atlas.save(work / "models" / "atlas", image)
    with replacing(work / "probabilities.npz") as path, path.open("wb") as file:
        channels = {structure.name: channel.array for structure, channel in atlas.probabilities.items()}
        np.savez_compressed(file, index_to_mm=atlas.template.index_to_mm, **channels)  # type: ignore[arg-type]


def train(work: Path, device: torch.device, workers: int = 0, stop_at: int | None = None) -> None:
    torch.set_flush_denormal(True)
    networks = {}
    for network_pass in bundled.PASSES:
        trainer = bundled.trainer_for(network_pass, work, device)
        losses = []
        for done in trainer.run(bundled.batches_for(network_pass, work), workers, stop_at):
            losses.append(done.loss)
            if done.step % _STEPS_A_LINE == 0:
                _log.info("%s: step %d of %d, loss %.3f", network_pass.name, done.step, done.steps, np.mean(losses))
                losses.clear()
        networks[network_pass.name] = trainer.average
    Model(bundled.spec_for(digest_of(work / "models" / "atlas")), networks).save(work / "models" / "bundled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anatomy", type=Path, help="the anatomy folder, with scans/ and labyrinth-ct/ beside it")
    parser.add_argument("--work", type=Path, default=Path("work"), help="the result is its models/ folder")
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda", "mps"))
    parser.add_argument("--workers", type=int, default=0, help="processes that simulate windows")
    parser.add_argument("--stop-at", type=int, metavar="STEP", help="stop each network's training here, for now")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if not (arguments.work / "probabilities.npz").exists():
        _log.info("Preparing the anatomy and the atlas")
        prepare_arrays(arguments.anatomy.resolve(), arguments.work)
    train(arguments.work, choose_device(arguments.device), arguments.workers, arguments.stop_at)
    _log.info("The atlas and the model are in %s", arguments.work / "models")


if __name__ == "__main__":
    main()
