"""A batch from start to end, whatever runs its cases."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import UserError
from ..progress import Progress, silent
from .cases import BatchCase, find_cases
from .job import Job, Outcome
from .summary import earlier_rows, write_summary


def run_batch(
    inputs: list[Path], job: Job, run: Callable[[list[BatchCase]], Iterable[Outcome]], progress: Progress = silent
) -> list[Outcome]:
    """Run the cases that no earlier batch has finished, and keep the summary up to date after each."""
    cases = find_cases(inputs, job.output)
    if job.landmarks_mm and len(cases) > 1:
        raise UserError(
            "Landmarks belong to one scan, and this batch has several. Use 'temporalbone segment' for each."
        )
    job.output.mkdir(parents=True, exist_ok=True)
    earlier = earlier_rows(job.output)
    finished = {case: job.finished(case) for case in cases}
    outcomes = [outcome for outcome in finished.values() if outcome]
    progress(f"Cases: {len(cases)}, of which {len(cases) - len(outcomes)} to do.", len(outcomes) / len(cases))
    write_summary(job.output, outcomes, earlier)
    for outcome in run([case for case, outcome in finished.items() if not outcome]):
        outcomes.append(outcome)
        write_summary(job.output, outcomes, earlier)
        progress(
            f"{len(outcomes)}/{len(cases)} {outcome.case.id}: {outcome.failure or 'done'}", len(outcomes) / len(cases)
        )
    return outcomes
