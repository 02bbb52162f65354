import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import UserError
from ..options import NAMED, Options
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
    overwrite: arguments.Overwrite = False,
) -> None:
    """Segment many scans into a folder each, with summary.csv. Run it again to resume."""
    from ..atlas.landmarks import read_landmarks
    from ..batch.cases import find_cases
    from ..batch.job import Job
    from ..batch.summary import SUMMARY, earlier_rows, write_summary
    from ..batch.workers import run_locally, run_on_cluster

    options = Options(side, _anywhere(model), atlas and _anywhere(atlas), overlap, not no_island_removal, grid, device)
    cases = find_cases(inputs, output)
    if landmarks and len(cases) > 1:
        raise UserError(
            "Landmarks belong to one scan, and this batch has several. Use 'temporalbone segment' for each."
        )
    job = Job(output.resolve(), options, read_landmarks(landmarks) if landmarks else None, series, overwrite)
    output.mkdir(parents=True, exist_ok=True)
    earlier, finished = earlier_rows(output), {case: job.finished(case) for case in cases}
    outcomes = [outcome for outcome in finished.values() if outcome]
    to_do = [case for case, outcome in finished.items() if not outcome]
    terminal.say(f"Cases: {len(cases)}, of which {len(to_do)} to do.")
    write_summary(output, outcomes, earlier)
    with terminal.progress_bar() as progress:
        for outcome in run_on_cluster(job, to_do, scheduler) if scheduler else run_locally(job, to_do, workers):
            outcomes.append(outcome)
            write_summary(output, outcomes, earlier)
            terminal.say(f"{len(outcomes)}/{len(cases)} {outcome.case.id}: {outcome.failure or 'done'}")
            progress("Segmenting", len(outcomes) / len(cases))
    if failed := sum(bool(outcome.failure) for outcome in outcomes):
        sys.exit(f"{failed} of {len(cases)} cases failed. {SUMMARY} gives the reasons.")


def _anywhere(name_or_folder: str) -> str:
    """Workers may start in another folder."""
    return name_or_folder if name_or_folder in NAMED else str(Path(name_or_folder).resolve())
