import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..models.catalogue import NAMED
from ..options import Options
from . import arguments, terminal


def batch(
    inputs: Annotated[list[Path], Argument(help="Scans, and folders that hold scans.", readable=False)],
    output: arguments.Output,
    workers: Annotated[int, Option(min=1, help="Local processes. Each needs about 2 GB.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")] = None,
    side: arguments.Side = "both",
    landmarks: arguments.Landmarks = None,
    model: arguments.Model = "bundled",
    atlas: arguments.Atlas = None,
    overlap: arguments.Overlap = None,
    no_island_removal: arguments.NoIslandRemoval = False,
    grid: arguments.Grid = "fine",
    series: arguments.Series = None,
    device: arguments.Device = "auto",
    plan: arguments.Plan = False,
    operations: arguments.Operations = None,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Segment many scans into a folder each, with summary.csv and summary.html. Run it again to resume."""
    from ..atlas.landmarks import read_landmarks
    from ..batch.job import Job
    from ..batch.running import run_batch
    from ..batch.workers import run_locally, run_on_cluster

    model, atlas, planned = _absolute(model), atlas and _absolute(atlas), tuple(map(str, operations or ()))
    options = Options(side, model, atlas, overlap, not no_island_removal, grid, device, plan, planned)
    job = Job(output.resolve(), options, read_landmarks(landmarks) if landmarks else None, series, overwrite)
    run = partial(run_on_cluster, job, scheduler=scheduler) if scheduler else partial(run_locally, job, workers=workers)
    with terminal.progress_bar() as bar:

        def progress(line: str, share: float) -> None:
            terminal.say(line)
            bar("Segmenting", share)

        outcomes = run_batch(inputs, job, run, progress)
    if failed := sum(bool(outcome.failure) for outcome in outcomes):
        sys.exit(f"{failed} of {len(outcomes)} cases failed. summary.csv gives the reasons.")


def _absolute(name_or_folder: str) -> str:
    """A folder's path is made absolute, since workers may start in another folder."""
    return name_or_folder if name_or_folder in NAMED else str(Path(name_or_folder).resolve())
