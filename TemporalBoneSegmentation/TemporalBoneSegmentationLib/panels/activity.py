"""Show one task's progress and outcome."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from temporalbone.errors import Cancelled, PackagesMissingError, explain

from ..child.task import Task
from ..install.installation import Installation


def confirm(question: str) -> bool:
    return bool(slicer.util.confirmOkCancelDisplay(question))


@contextmanager
def disabled(*buttons: Any) -> Iterator[None]:
    were_enabled = [button for button in buttons if button.enabled]
    for button in were_enabled:
        button.enabled = False
    try:
        yield
    finally:
        for button in were_enabled:
            button.enabled = True


class Activity:
    def __init__(
        self, bar: Any, label: Any, stop_button: Any, start_buttons: list[Any], stop: Callable[[], None]
    ) -> None:
        self.bar = bar
        self.label = label
        self.stop_button = stop_button
        self.start_buttons = start_buttons
        self._installation: Installation | None = None
        stop_button.connect("clicked()", lambda: self._installation.cancel() if self._installation else stop())
        self._show_busy(False)
        self.say("")

    def run(
        self,
        start: Callable[[], Task],
        on_success: Callable[[Any], None],
        recover: Callable[[Exception], bool] = lambda error: False,
    ) -> Task | None:
        """Start, installing first with consent if need be. `recover` may take over a failure by returning True."""

        def ended(then: Callable[..., None]) -> Callable[..., None]:
            def end(*outcome: Any) -> None:
                self._show_busy(False)
                self.say("")
                then(*outcome)

            return end

        def failed(error: Exception) -> None:
            if not recover(error):
                self.fail(error)

        try:
            task = start()
        except PackagesMissingError:
            return self.run(start, on_success, recover) if self.install() else None
        except Exception as error:
            failed(error)
            return None
        self._show_busy(True)
        self._progress(_("Preparing"), 0.0)
        task.on_progress = self._progress
        task.on_success = ended(on_success)
        task.on_failure = ended(failed)
        task.on_cancel = ended(lambda: self.say(_("Stopped.")))
        return task

    def install(self, wheels: Path | None = None) -> bool:
        """Whatever is missing, with consent. Returns whether all is there now."""
        self._installation = Installation(wheels, self._progress)
        self._show_busy(True)
        try:
            self._installation.run(confirm)
            return True
        except Cancelled:
            self.say(_("Stopped."))
        except Exception as error:
            self.fail(error)
        finally:
            self._installation = None
            self._show_busy(False)
        return False

    def say(self, text: str, colour: str = "") -> None:
        self.label.text = f'<span style="white-space: pre-wrap; color: {colour}">{escape(text)}</span>'
        self.label.visible = bool(text)

    def fail(self, error: Exception) -> None:
        self.say(explain(error), "#d0342c")

    def _progress(self, stage: str, share: float) -> None:
        self.bar.value = round(100 * share)
        self.say(stage)

    def _show_busy(self, busy: bool) -> None:
        self.bar.visible = self.stop_button.visible = busy
        for button in self.start_buttons:
            button.enabled = not busy
