from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from ..errors import UserError
from ..support.files import new_folder, replacing
from . import arguments, terminal

_TABLE = "evaluation.csv"
_PLOT = "evaluation.png"


def evaluate(
    results: Annotated[Path, Argument(help="A result folder, a folder of them, or label files.", readable=False)],
    truth: Annotated[Path, Argument(help="The true labels: a file, or a folder of cases.", readable=False)],
    against: Annotated[Path | None, Option(metavar="RESULTS", help="Other results, for a paired t-test.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", show_default="a new temporalbone-evaluation folder")
    ] = None,
    overwrite: arguments.Overwrite = False,
) -> None:
    """Dice, Jaccard and surface distances by case and structure, as a table and a plot."""
    output = output or new_folder("temporalbone-evaluation")
    if not overwrite and any((output / name).exists() for name in (_TABLE, _PLOT)):
        raise UserError("The output folder already holds an evaluation. Choose another folder, or use --overwrite.")
    from ..training.evaluation import comparison as evaluation

    found = evaluation.evaluate(results, truth)
    sets = {"results": found}
    if against:
        sets["against"] = evaluation.evaluate(against, truth)
    table = Table("Case", "Structure", "Dice", "Jaccard", "HD95, mm", "Mean surface, mm")
    rows = [(case, structure, list(vars(score).values())) for (case, structure), score in found.items()]
    for structure in evaluation.structures_in(found) if len({case for case, _ in found}) > 1 else ():
        own = [values for _, other, values in rows if other is structure]
        rows.append(("Mean", structure, [sum(column) / len(own) for column in zip(*own, strict=True)]))
    for case, structure, values in rows:
        table.add_row(Text(case), structure.name, *(f"{value:.3f}" for value in values))
    Console().print(table)
    if against:
        table = Table("Structure", "Cases", "Dice, less the other's", "p, paired t-test")
        for structure, paired in evaluation.compare(found, sets["against"]).items():
            table.add_row(structure.name, str(paired.cases), f"{paired.dice_gain:+.3f}", f"{paired.p_value:.3g}")
        Console().print(table)
    output.mkdir(parents=True, exist_ok=True)
    with replacing(output / _TABLE) as table_path, replacing(output / _PLOT) as plot_path:
        evaluation.write_table(sets, table_path)
        evaluation.write_plot(sets, plot_path)
    terminal.say(f"The table and the plot are in {output}.")
