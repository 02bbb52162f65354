import signal
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import arguments, terminal


def train(
    cases: Annotated[Path, Argument(help="A folder of scans with their labels, or of results.", readable=False)],
    output: arguments.Output,
    start: Annotated[
        str | None,
        Option("--from", metavar="NAME|DIR", help="The model to start from, or 'scratch'.", show_default="bundled"),
    ] = None,
    steps: Annotated[int | None, Option(min=1, help="For each network.", show_default="the config's")] = None,
    config: Annotated[str | None, Option(metavar="FILE", help="Settings in TOML, or 'paper'.")] = None,
    scans: Annotated[Path | None, Option(metavar="DIR", help="The scans, if CASES holds results.")] = None,
    device: arguments.Device = "auto",
) -> None:
    """Train a model on your own cases. Ctrl+C stops it, and the same command resumes."""
    from ..training.lab.config import Config

    settings = (Config.load(config) if config else Config()).with_steps(steps)
    from ..training.lab import run

    stop = threading.Event()
    with (
        terminal.progress_bar() as progress,
        closing(run.train(cases, output, settings, start, scans, device, progress, terminal.say)) as updates,
    ):
        for update in updates:
            for number in (signal.SIGINT, signal.SIGTERM):  # From here on, finish the step and save.
                signal.signal(number, lambda number, frame: stop.set())
            progress(f"Training the {update.network} network", update.step / update.steps)
            if update.dice or update.step % 100 == 0:
                dice = "".join(f", {name} {value:.3f}" for name, value in update.dice.items())
                terminal.say(f"{update.network}: step {update.step} of {update.steps}, loss {update.loss:.3f}{dice}")
            if stop.is_set():
                sys.exit("Stopped and saved. Run the same command to resume.")
    terminal.say("Trained. Give the output folder as --model.")
