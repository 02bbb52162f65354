"""One training run, from a folder of cases to a model folder."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...atlas.atlas import Atlas
from ...errors import UserError
from ...models.catalogue import model_folder
from ...models.loading import conventions_of, load_model
from ...models.model import Model
from ...network.architecture import Architecture
from ...network.inputs import atlas_prior
from ...network.spec import ModelSpec, Normalisation, Pass, Windows
from ...network.standardisation import PERCENTILES, learn_targets
from ...options import BUNDLED
from ...structures import BY_LABEL, CORE_STRUCTURES
from ...support.progress import Progress, silent
from ..batches import Batches
from ..cases import Case
from ..loop import Trainer
from ..networks import untrained
from ..patches import PatchSource, Placement
from ..real_patches import RealPatches
from ..schedule import Schedule
from ..team import Team
from ..validation import window_dice
from .config import Config
from .history import History, Update
from .preparation import Preparer
from .scoring import held_out_dice, score_lines
from .selection import select
from .workspace import Workspace, identity_of

_REHEARSAL_SHARE = 1 / 3  # In fine-tuning, this share of the windows is cut from the atlas, against forgetting.


def train(
    cases: Path,
    output: Path,
    config: Config,
    start: str | None = None,
    scans: Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
    say: Callable[[str], None] = lambda text: None,
) -> Generator[Update, None, None]:
    """Yield after each step. Closing the generator saves a checkpoint, and the same call resumes from it.

    `start` is a model's name or folder, or 'scratch'. By default it is 'bundled', or 'scratch' for the paper's network.
    `say` is told which cases are used, and at the end the scores on those that were held out.
    """
    start = start or ("scratch" if config.network == "paper" else "bundled")
    workspace = Workspace(output)
    from_bundled = start in (BUNDLED, "scratch")
    base = Model.load(workspace.bundled_model()) if from_bundled else load_model(start)
    first = None if start == "scratch" else base
    spec = paper_spec(config, base.spec) if not first and config.network == "paper" else base.spec
    conventions = conventions_of(spec)
    selection = select(cases, scans, config, only_vouched_for=workspace.format > 1)
    atlas = conventions.atlas
    identity = identity_of(selection.listings, first, config)
    workspace.check(identity)
    with closing(Team.join(device)) as team:
        team.leader_first(lambda: workspace.prepare(selection, Preparer(spec, conventions, config.layers), progress))
        if team.rank == 0:
            say("\n".join(selection.lines()))
        known = {path: Case.load(path).known for path in (*workspace.cases("train"), *workspace.cases("validation"))}
        if not first:
            spec = _spec_for_cases(spec, workspace.cases("train"), known)
        team.leader_first(lambda: workspace.begin(identity))
        torch.manual_seed(config.seed)
        networks = dict(first.networks) if first else {each.name: untrained(each) for each in spec.passes}
        for network_pass in spec.passes:
            useful = {path for path, labels in known.items() if set(labels) & set(network_pass.labels)}
            training = [path for path in workspace.cases("train") if path in useful]
            validation = [path for path in workspace.cases("validation") if path in useful]
            if not training:  # A network that none of the labels concerns stays as it is.
                continue
            name = network_pass.name
            schedule = schedule_for(config, fine_tuning=first is not None)
            trainer = Trainer(networks[name], schedule, workspace.folder / f"{name}.checkpoint", team.device)
            batches = _batches(network_pass, spec, atlas, training, config, workspace.rehearsal if first else None)
            unaugmented = replace(config, augmentation="none", sampler="balanced")
            checks = _batches(network_pass, spec, atlas, validation, unaugmented) if validation else None
            yield from _updates(trainer, replace(batches, rank=team.rank, ranks=team.size), checks, config, workspace)
            networks[name] = trainer.average
        team.leader_first(lambda: None)  # Wait until every process has finished.
        if team.rank == 0:
            Model(spec, networks).save(output, torch.float32)
            workspace.forget_cases()
    if team.rank == 0 and selection.held_out:
        progress("Scoring the held-out cases", 1.0)
        began_as = workspace.bundled_model() if from_bundled else model_folder(start)
        before = held_out_dice(began_as, selection.held_out, device) if first else {}
        say("\n".join(score_lines(before, held_out_dice(output, selection.held_out, device))))


def paper_spec(config: Config, base: ModelSpec) -> ModelSpec:
    """The paper's network, over the whole region of the bundled model and on its atlas."""
    widest = max(base.passes, key=lambda each: each.spacing_mm)
    network_pass = Pass(
        name="whole",
        labels=tuple(structure.label for structure in CORE_STRUCTURES),
        spacing_mm=config.spacing_mm,
        low_mm=widest.low_mm,
        high_mm=widest.high_mm,
        architecture=Architecture(),
        windows=Windows(config.window, config.overlap, "discard"),
        interpolation="bspline",
    )
    return ModelSpec(
        labels=base.labels,
        passes=(network_pass,),
        atlas_sha256=base.atlas_sha256,
        confidence_limits=base.confidence_limits,
        normalisation=Normalisation(histogram_targets=PERCENTILES),
    )


def _spec_for_cases(spec: ModelSpec, training: list[Path], known: dict[Path, tuple[int, ...]]) -> ModelSpec:
    """A new model draws only the structures that some case labels, and standardises to the cases' mean histogram."""
    taught = {label for path in training for label in known[path]}
    passes = []
    for network_pass in spec.passes:
        if labels := tuple(label for label in network_pass.labels if label in taught):
            architecture = replace(network_pass.architecture, classes=len(labels) + 1)
            passes.append(replace(network_pass, labels=labels, architecture=architecture))
    if not passes:
        raise UserError("The cases label none of the structures that this network draws.")
    spec = replace(spec, passes=tuple(passes), further_labels=tuple(sorted(taught.intersection(spec.further_labels))))
    if spec.normalisation.histogram_targets:
        targets = learn_targets(np.percentile(Case.load(path).foreground_hu, PERCENTILES) for path in training)
        spec = replace(spec, normalisation=Normalisation(histogram_targets=targets))
    return replace(spec, labels={structure.name: structure.label for structure in spec.structures})


def schedule_for(config: Config, fine_tuning: bool) -> Schedule:
    schedule = Schedule(config.steps, config.learning_rate or (0.0003 if fine_tuning else 0.004), thin_cores=0.06)
    schedule = schedule.as_plain_adam() if config.plain_adam else schedule
    return schedule.for_fine_tuning() if fine_tuning else schedule


def _batches(
    network_pass: Pass, spec: ModelSpec, atlas: Atlas, paths: list[Path], config: Config, rehearsal: Path | None = None
) -> Batches:
    placement = Placement(network_pass, config.window, config.sampler)
    targets = spec.normalisation.histogram_targets
    real = RealPatches(paths, placement, config.augmentation, config.windows_per_volume, targets)
    sources: list[tuple[PatchSource, float]] = [(real, 1 - _REHEARSAL_SHARE)]
    if rehearsal:
        from_atlas = RealPatches([rehearsal], Placement(network_pass, config.window), "scanners", 1, targets, 1.0)
        sources.append((from_atlas, _REHEARSAL_SHARE))
    prior = atlas_prior(atlas.probabilities, network_pass) if network_pass.atlas_labels else None
    batches = Batches(network_pass, spec.normalisation, prior, sources, config.batch, config.seed)
    return replace(batches, slip_share=0.0) if config.augmentation == "none" else batches


def _updates(
    trainer: Trainer, batches: Batches, checks: Batches | None, config: Config, workspace: Workspace
) -> Generator[Update, None, None]:
    every = int(np.clip(config.steps // 10, 10, 200))
    history = History(workspace.folder) if trainer.leads else None
    try:
        with closing(trainer.run(batches, config.workers)) as steps:
            for done in steps:
                due = done.step % every == 0 or done.step == done.steps
                dice = window_dice(trainer.average, checks, trainer.device) if history and checks and due else {}
                by_name = {BY_LABEL[label].name: value for label, value in dice.items()}
                update = Update(batches.network_pass.name, done.step, done.steps, done.loss, by_name)
                if history:
                    history.add(update)
                yield update
    finally:
        if history:
            history.close()
