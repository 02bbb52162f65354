from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from ..errors import UserError
from ..network.catalogue import PLAN_FILE, RELEASED, WEIGHTS_FILE, is_added
from ..release.files import NOTICE
from . import arguments, terminal

models = Typer(help="List, add and import models.", no_args_is_help=True)


@models.command("list")
def list_models() -> None:
    """Show the named models, and whether each is on this computer."""
    state = "ready" if is_added(RELEASED) else f"not added; get it with 'temporalbone models add {RELEASED}'"
    terminal.say("bundled    The default: eight structures, trained mostly on simulated CT (ready)")
    terminal.say(f"{RELEASED}  The paper's authors' own: nine structures ({state})")


@models.command()
def add(
    name: Annotated[Literal["nikan2021"], Argument(help="The model's name.")],
    source: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Take its files from a folder, offline.")
    ] = None,
) -> None:
    """Download the authors' weights and atlases, check them and convert them."""
    terminal.say(NOTICE)
    from ..release.adding import add_released_model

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
    if not overwrite and any((output / name).exists() for name in (PLAN_FILE, WEIGHTS_FILE)):
        raise UserError(
            "The output folder already holds a model. Choose another folder, or replace it with --overwrite."
        )
    import torch

    from ..release.conversion import import_checkpoint

    import_checkpoint(checkpoint).save(output, torch.float32)
    terminal.say("Imported. Give the output folder as --model.")
