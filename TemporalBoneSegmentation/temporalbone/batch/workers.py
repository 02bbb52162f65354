"""Run a job's cases in local processes or on a Dask cluster. A worker that dies costs at most its own case."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from ..errors import UserError
from .cases import BatchCase
from .job import Job, Outcome

_DIED = "Its worker process died, perhaps for lack of memory. Run the batch again, with fewer workers if this repeats."


def run_locally(job: Job, cases: list[BatchCase], workers: int) -> Iterator[Outcome]:
    threads = max(1, (os.cpu_count() or 1) // workers) if workers > 1 else None

    # A pool for each worker: the death of one process breaks its whole pool.
    def new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (threads,))

    waiting = cases[::-1]
    idle = [new_pool() for _ in range(workers)]
    running: dict[Future[Outcome], tuple[BatchCase, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                case = waiting.pop()
                pool = idle.pop()
                running[pool.submit(job, case)] = case, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                case, pool = running.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                idle.append(new_pool() if died else pool)
                yield Outcome(case, failure=_DIED) if died else future.result()
    finally:
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown(wait=False, cancel_futures=True)


def _start_worker(threads: int | None) -> None:
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def run_on_cluster(job: Job, cases: list[BatchCase], scheduler: str) -> Iterator[Outcome]:
    """The workers must see the inputs and the output under the same paths."""
    try:
        import distributed
    except ImportError as error:
        raise UserError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from error
    try:
        client = distributed.Client(scheduler, timeout=15)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            "The Dask scheduler does not answer, or refuses this client. "
            "Check its address, such as tls://node1:8786, and the certificate in Dask's settings."
        ) from error
    with client:
        futures = {client.submit(job, case, key=f"{case.id}-{client.id}"): case for case in cases}
        for future in distributed.as_completed(futures):
            fault = future.exception()
            unable = "Its worker could not run it. Install the same release of temporalbone on every worker."
            failure = _DIED if isinstance(fault, distributed.KilledWorker) else unable
            yield Outcome(futures[future], failure=failure) if fault else future.result()
