"""The `temporalbone` command. Each command imports what it needs only when it runs, so that help is quick."""

import io
import signal
import sys

import typer

from ..errors import explain
from .batch import batch
from .demo import demo
from .evaluate import evaluate
from .export import export
from .infer import infer
from .models import models
from .recheck import recheck, review
from .segment import segment
from .train import train

app = typer.Typer(
    help="Segment the temporal bone in CT. For research and teaching; not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo, segment, recheck, review, batch, export, infer, train, evaluate):
    app.command()(command)
app.add_typer(models, name="models")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Unwind on a polite kill, so that unfinished files are removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit("Stopped."))
    try:
        app()
    except Exception as error:
        sys.exit(explain(error))
