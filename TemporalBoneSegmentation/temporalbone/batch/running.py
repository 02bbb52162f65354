"""A batch from start to end, whatever runs its cases."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from ..results.locking import writing_to
from ..support.progress import Progress, silent
from .cases import BatchCase, identify
from .inputs import find_scans
from .job import Job, Outcome
from .listing import inputs_of, is_batch
from .page import check_page, write_page
from .register import read_register, write_register
from .summary import Summary


def run_batch(
    inputs: list[Path], job: Job, run: Callable[[list[BatchCase]], Iterable[Outcome]], progress: Progress = silent
) -> list[Outcome]:
    """Run the cases that no earlier batch has finished, and keep the summary up to date after each."""
    scans = find_scans(inputs, job.output)
    if job.landmarks_mm and len(scans) > 1:
        raise UserError(
            "Landmarks belong to one scan, and this batch has several. Use 'temporalbone segment' for each."
        )
    with writing_to(job.output):
        return _run_scans(scans, job, run, progress)


def _run_scans(
    scans: list[Path], job: Job, run: Callable[[list[BatchCase]], Iterable[Outcome]], progress: Progress
) -> list[Outcome]:
    check_page(job.output)
    summary = Summary(job.output)
    records = read_register(job.output)
    earlier = inputs_of(summary.rows)
    cases = identify(scans, job.output, job.series, records, earlier)
    for case in earlier.keys() - {case.id for case in cases}:
        summary.follow(case)
    outcomes = []

    def keep(ended: list[Outcome]) -> None:
        for outcome in ended:
            outcomes.append(outcome)
            summary.add(outcome)
            if record := outcome.record or outcome.case.record:
                records.update({outcome.case.id: record, **outcome.case.twins})
        write_register(job.output, records)
        summary.write()

    finished = {case: job.finished(case) for case in cases}
    keep([outcome for outcome in finished.values() if outcome])
    for line in _remarks(cases, outcomes, job):
        progress(line, len(outcomes) / len(cases))
    try:
        for outcome in run([case for case, outcome in finished.items() if not outcome]):
            keep([outcome])
            line = f"{len(outcomes)}/{len(cases)} {outcome.case.id}: {outcome.failure or 'done'}"
            progress(line, len(outcomes) / len(cases))
    finally:
        write_page(job.output, summary.rows)
    return outcomes


def _remarks(cases: list[BatchCase], finished: list[Outcome], job: Job) -> Iterator[str]:
    yield f"Cases: {len(cases)}, of which {len(cases) - len(finished)} to do."
    if copies := sum(len(case.copies) for case in cases):
        yield f"Inputs that are copies of another, and share its case: {copies}."
    yield from (f"{outcome.case.id}: {outcome.failure}" for outcome in finished if outcome.failure)
    if kept := sum(each.report.weights_sha256 != job.weights_sha256 for each in finished if each.report):
        yield f"Cases that are kept, though made with other or unknown weights: {kept}. --overwrite segments all again."


def follow_case(folder: Path) -> None:
    """If a result is a case of a batch, bring the batch's summary and page up to date with it."""
    folder = folder.resolve()
    if folder.name.startswith("case-") and is_batch(folder.parent):
        summary = Summary(folder.parent)
        summary.follow(folder.name)
        summary.write()
        write_page(folder.parent, summary.rows)
