"""Work in Slicer's own process that is cut into steps, so that the window is never held for long."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar, cast

import slicer

from temporalbone.worker.serving import Request

T = TypeVar("T")

Steps = Generator[Request | None, Any, T]
"""A bare `yield` gives the window a turn. Yielding a request hands it to the child process, and gives its answer."""

_TURN_S = 0.02


def in_background(work: Callable[[], T]) -> Steps[T]:
    """Run what touches no node or widget in a thread.

    PythonQt holds Python's lock while the window is idle, so the thread gets on only while a step waits for it.
    """
    with ThreadPoolExecutor(1) as threads:
        future = threads.submit(work)
        while not wait([future], _TURN_S).done:
            yield None
    return future.result()


def with_the_window_alive(work: Callable[[], T]) -> T:
    """As `in_background`, for a call that blocks. The user can click meanwhile, so disable the button that led here."""
    steps = in_background(work)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return cast(T, end.value)
        slicer.app.processEvents()
