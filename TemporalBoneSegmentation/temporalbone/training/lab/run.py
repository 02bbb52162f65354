"""One training run, from a folder of cases to a model folder."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...atlas.atlas import Atlas
from ...errors import UserError
from ...network.architecture import Architecture
from ...network.inputs import atlas_prior
from ...network.model import Model
from ...network.plan import Normalisation, Pass, Plan, Windows
from ...network.standardisation import PERCENTILES, learn_targets
from ...progress import Progress, silent
from ...structures import BY_LABEL, STRUCTURES
from .. import bundled
from ..batches import Batches
from ..cases import Case
from ..loop import Trainer
from ..patches import PatchSource, Placement
from ..real_patches import RealPatches
from ..schedule import Schedule
from ..team import Team
from ..validation import window_dice
from .config import Config
from .history import History, Update
from .listings import find_listings
from .preparation import Preparer
from .workspace import Workspace, identity_of

_REHEARSAL_SHARE = 1 / 3


def train(
    cases: Path,
    output: Path,
    config: Config,
    start: str | None = None,
    scans: Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Generator[Update, None, None]:
    """Yield after each step. Closing the generator saves a checkpoint, and the same call resumes from it.

    `start` is a model's name or folder, or 'scratch'. By default it is 'bundled', or 'scratch' for the paper's network.
    """
    start = start or ("scratch" if config.network == "paper" else "bundled")
    first = None if start == "scratch" else Model.load(start)
    plan = first.plan if first else paper_plan(config) if config.network == "paper" else bundled.PLAN
    (listings, faults), atlas, workspace = find_listings(cases, scans), Atlas.load(), Workspace(output)
    identity = identity_of(listings, first, config)
    workspace.check(identity)
    with closing(Team.join(device)) as team:
        team.leader_first(
            lambda: workspace.prepare(listings, faults, Preparer(plan, atlas, config.layers), config, progress)
        )
        known = {path: Case.load(path).known for path in (*workspace.cases("train"), *workspace.cases("validation"))}
        if not first:
            plan = _learnt(plan, workspace.cases("train"), known)
        team.leader_first(lambda: workspace.begin(identity))
        torch.manual_seed(config.seed)
        networks = dict(first.networks) if first else {one.name: bundled.untrained(one) for one in plan.passes}
        for one in plan.passes:
            useful = {
                s: [p for p in workspace.cases(s) if set(known[p]) & set(one.labels)] for s in ("train", "validation")
            }
            if useful["train"]:  # A network that none of the labels concerns stays as it is.
                schedule = _schedule(config, fine_tuning=first is not None)
                trainer = Trainer(
                    networks[one.name], schedule, workspace.folder / f"{one.name}.checkpoint", team.device
                )
                batches = _batches(one, plan, atlas, useful["train"], config, workspace.rehearsal if first else None)
                checks = _batches(
                    one, plan, atlas, useful["validation"], replace(config, augmentation="none", sampler="balanced")
                )
                yield from _updates(
                    trainer,
                    replace(batches, rank=team.rank, ranks=team.size),
                    checks if useful["validation"] else None,
                    config,
                    workspace,
                )
                networks[one.name] = trainer.average
        team.leader_first(lambda: None)
        if team.rank == 0:
            Model(plan, networks).save(output, torch.float32)
            workspace.forget_cases()


def paper_plan(config: Config) -> Plan:
    one = Pass(
        name="whole",
        labels=tuple(structure.label for structure in STRUCTURES),
        spacing_mm=config.spacing_mm,
        low_mm=bundled.WIDE.low_mm,
        high_mm=bundled.WIDE.high_mm,
        architecture=Architecture(),
        windows=Windows(config.window, config.overlap, "discard"),
        interpolation="bspline",
    )
    return Plan(bundled.PLAN.labels, (one,), Normalisation(histogram_targets=PERCENTILES))


def _learnt(plan: Plan, training: list[Path], known: dict[Path, tuple[int, ...]]) -> Plan:
    """A new model draws only the structures that some case labels, and standardises to the cases' mean histogram."""
    taught, passes = {label for path in training for label in known[path]}, []
    for one in plan.passes:
        if labels := tuple(label for label in one.labels if label in taught):
            passes.append(replace(one, labels=labels, architecture=replace(one.architecture, classes=len(labels) + 1)))
    if not passes:
        raise UserError("The cases label none of the structures that this network draws.")
    plan = replace(plan, passes=tuple(passes))
    if plan.normalisation.histogram_targets:
        targets = learn_targets(np.percentile(Case.load(path).foreground_hu, PERCENTILES) for path in training)
        plan = replace(plan, normalisation=Normalisation(histogram_targets=targets))
    return replace(plan, labels={structure.name: structure.label for structure in plan.structures})


def _schedule(config: Config, fine_tuning: bool) -> Schedule:
    schedule = Schedule(config.steps, config.learning_rate or (0.0003 if fine_tuning else 0.004), thin_cores=0.06)
    schedule = schedule.as_plain_adam() if config.plain_adam else schedule
    return schedule.for_fine_tuning() if fine_tuning else schedule


def _batches(
    one: Pass, plan: Plan, atlas: Atlas, paths: list[Path], config: Config, rehearsal: Path | None = None
) -> Batches:
    placement, targets = Placement(one, config.window, config.sampler), plan.normalisation.histogram_targets
    real = RealPatches(paths, placement, config.augmentation, config.windows_per_volume, targets)
    sources: list[tuple[PatchSource, float]] = [(real, 1 - _REHEARSAL_SHARE)]
    if rehearsal:
        sources.append(
            (RealPatches([rehearsal], Placement(one, config.window), "scanners", 1, targets, 1.0), _REHEARSAL_SHARE)
        )
    prior = atlas_prior(atlas.probabilities, one) if one.atlas_labels else None
    batches = Batches(one, plan.normalisation, prior, sources, config.batch, config.seed)
    return replace(batches, slip_share=0.0) if config.augmentation == "none" else batches


def _updates(
    trainer: Trainer, batches: Batches, checks: Batches | None, config: Config, workspace: Workspace
) -> Generator[Update, None, None]:
    every, one = int(np.clip(config.steps // 10, 10, 200)), batches.one
    history = History(workspace.folder) if trainer.leads else None
    try:
        with closing(trainer.run(batches, config.workers)) as steps:
            for done in steps:
                due = history and checks and (done.step % every == 0 or done.step == done.steps)
                dice = window_dice(trainer.average, checks, trainer.device) if due and checks else {}
                update = Update(
                    one.name, done.step, done.steps, done.loss, {BY_LABEL[n].name: d for n, d in dice.items()}
                )
                if history:
                    history.add(update)
                yield update
    finally:
        if history:
            history.close()
