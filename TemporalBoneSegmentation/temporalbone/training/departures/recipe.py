"""Make the departure network's weights: `python -m temporalbone.training.departures.recipe DATA`.

It follows `temporalbone.training.recipe`, in the same work folder, and resumes if stopped.
"""

import argparse
import logging
from pathlib import Path

import torch

from ...anatomy import departure_network
from ...anatomy.content import DEPARTURES
from ...anatomy.departure_network import PASS
from ...atlas.atlas import Atlas
from ...models.loading import load_model
from ...models.model import save_weights
from ...network.devices import choose_device
from ...network.pwd3dnet import PWD3DNet
from ...network.spec import Normalisation
from ...simulation.healthy_ears import HealthyEar
from .. import bundled
from ..batches import Batches
from ..loop import Trainer
from ..networks import untrained
from ..patches import Placement
from ..recipe import prepare_arrays, run_with_a_log
from ..schedule import Schedule
from . import ears
from .patches import LesionPatches

SCHEDULE = Schedule(16000, learning_rate=0.003, decay_share=0.5, rare_classes=DEPARTURES)
_WINDOW = 48
_BATCH = 3
_SHARES = {"simulated*": 0.66, "sharp*": 0.17, "head*": 0.11, "specimen*": 0.06}  # They go by the ears' file names.


def batches_from(folder: Path) -> Batches:
    placement = Placement(PASS, _WINDOW)
    sources = [
        (LesionPatches([HealthyEar.load(path) for path in sorted(folder.glob(f"{pattern}.npz"))], placement), share)
        for pattern, share in _SHARES.items()
    ]
    return Batches(PASS, Normalisation(), departure_network.prior_of(Atlas.shipped()), sources, _BATCH)


def first_network() -> PWD3DNet:
    """It starts from the bundled wide network, which knows the temporal bone at nearly the same scale."""
    network = untrained(PASS)
    state = network.state_dict()
    wide = load_model().networks[bundled.WIDE.name].state_dict()
    state |= {key: weights for key, weights in wide.items() if weights.shape == state[key].shape}
    state["atlas.weight"][:, : len(bundled.WIDE.atlas_labels)] = wide["atlas.weight"]
    network.load_state_dict(state)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with anatomy/, scans/, sharp-head/ and labyrinth-ct/")
    parser.add_argument("--work", type=Path, default=Path("work"), help="the result is in its models/ folder")
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda"))
    parser.add_argument("--workers", type=int, default=0, help="processes that simulate windows")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    work, healthy = arguments.work, arguments.work / "healthy"
    if not (work / "probabilities.npz").exists():
        prepare_arrays(arguments.data.resolve() / "anatomy", work)
    healthy.mkdir(exist_ok=True)
    ears.write_simulated(work, healthy)
    ears.write_real(arguments.data, work, healthy)
    torch.set_flush_denormal(True)  # Only now: it holds for the whole process, and the preparation crashes under it.
    trainer = Trainer(first_network(), SCHEDULE, work / "departures.checkpoint", choose_device(arguments.device))
    run_with_a_log(trainer, batches_from(healthy), arguments.workers)
    save_weights(trainer.average, work / "models" / departure_network.WEIGHTS_FILE)


if __name__ == "__main__":
    main()
