from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ..errors import UserError
from ..models.catalogue import NAMED
from ..models.files import SPEC_FILE, WEIGHTS_FILE
from ..models.nikan2021.files import NAME, NOTICE
from . import arguments, terminal

models = Typer(help="List, add and import models.", no_args_is_help=True)


class AddedName(StrEnum):
    RELEASED = NAME


@models.command("list")
def list_models() -> None:
    """Show the named models, and whether each is on this computer."""
    for name, model in NAMED.items():
        state = "ready" if model.is_ready() else f"not added; get it with 'temporalbone models add {name}'"
        terminal.say(f"{name:<10} {model.summary} ({state})")


@models.command()
def add(
    name: Annotated[AddedName, Argument(help="The model's name.")],
    source: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Take its files from a folder, offline.")
    ] = None,
) -> None:
    """Download the authors' weights and atlases, check them and convert them."""
    terminal.say(NOTICE)
    from ..models.nikan2021.adding import add_released_model

    with terminal.progress_bar() as progress:
        add_released_model(source, progress)
    terminal.say(f"Added. Use it with --model {name}.")


@models.command("import")
def import_model(
    checkpoint: Annotated[Path, Argument(metavar="CHECKPOINT_DIR", help="A folder with a NiftyNet checkpoint.")],
    output: arguments.Output,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Convert a checkpoint of the released layout into a model folder."""
    if not overwrite and any((output / name).exists() for name in (SPEC_FILE, WEIGHTS_FILE)):
        raise UserError(
            "The output folder already holds a model. Choose another folder, or replace it with --overwrite."
        )
    import torch

    from ..models.nikan2021.conversion import import_checkpoint

    import_checkpoint(checkpoint).save(output, torch.float32)
    terminal.say("Imported. Give the output folder as --model.")
