"""Score a set of results against the truth, and compare two sets."""

import csv
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from ...batch.listing import inputs_of, read_rows
from ...errors import UserError
from ...imaging.geometry import Volume, apply
from ...imaging.resampling import resample
from ...results.label_files import entries_of, label_files, label_names, stem_of
from ...results.segments import read_segments
from ...scans.image_files import is_image_file
from ...structures import BY_LABEL, STRUCTURES, Structure
from ...support.columns import as_text
from .metrics import Score, scores

Scores = dict[tuple[str, Structure], Score]  # The key is the name of the case, and the structure.


@dataclass(frozen=True)
class Comparison:
    cases: int
    dice_gain: float
    p_value: float
    """It comes from a two-sided paired t-test, and is NaN for one case or if all differences are the same."""


def evaluate(results: Path, truth: Path) -> Scores:
    """A structure is scored where the truth labels it. A case or structure that the results lack scores 0."""
    drawn = _label_sets(results)
    wanted = _label_sets(truth)
    if len(drawn) == len(wanted) == 1 and (truth.is_file() or results.is_file() or (results / "report.json").exists()):
        drawn = dict(zip(wanted, drawn.values(), strict=True))
    if not drawn.keys() & wanted.keys():
        raise UserError(
            "No result has the name of a case in the truth. Name each result folder or file after its case."
        )
    found: Scores = {}
    for name, files in wanted.items():
        results_of_case = [read_segments(path, label_names(results.parent)).labels for path in drawn.get(name, ())]
        for path in files:
            labels = read_segments(path, label_names(truth.parent)).labels
            case = name if len(files) == 1 else f"{name} {stem_of(path, ('.seg.nrrd',))}"
            for label, score in scores(_merged(results_of_case, labels), labels).items():
                found[case, BY_LABEL[label]] = score
    return found


def _merged(results: list[Volume], truth: Volume) -> Volume:
    """The results on the truth's grid, less any ear that the truth does not label."""
    merged = np.zeros_like(truth.array)
    places = apply(truth.index_to_mm, np.argwhere(truth.array[::2, ::2, ::2]) * 2)
    for result in results:
        own = apply(result.index_to_mm, np.argwhere(result.array[::3, ::3, ::3]) * 3)
        if len(own) and len(places) and (len(results) == 1 or np.linalg.norm(places - own.mean(0), axis=1).min() < 35):
            merged = np.maximum(merged, resample(result, truth.grid, "nearest", "zeros").array)
    return truth.having(merged)


def _label_sets(path: Path) -> dict[str, tuple[Path, ...]]:
    if not path.exists():
        raise UserError("The results or the truth do not exist. Check both paths.")
    if path.is_file():
        return {stem_of(path): (path,)}
    found = label_files(path) or {stem_of(file): (file,) for file in entries_of(path) if is_image_file(file)}
    rows = read_rows(path) if any(path.glob("case-*")) else []
    scans = {case: stem_of(scan) for case, scan in inputs_of(rows).items()}
    named = {scans.get(name, name): files for name, files in found.items()}
    if len(named) < len(found):
        raise UserError("Two results come from scans of the same name, so they cannot be paired with the truth.")
    return named


def structures_in(found: Scores) -> list[Structure]:
    return [structure for structure in STRUCTURES if any(key[1] is structure for key in found)]


def compare(found: Scores, other: Scores) -> dict[Structure, Comparison]:
    comparisons = {}
    for structure in structures_in(found):
        a, b = np.transpose([(score.dice, other[key].dice) for key, score in found.items() if key[1] is structure])
        p_value = stats.ttest_rel(a, b).pvalue if np.ptp(a - b) > 1e-12 else np.nan
        comparisons[structure] = Comparison(len(a), float((a - b).mean()), float(p_value))
    return comparisons


def write_table(sets: dict[str, Scores], path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["set", "case", "structure", "dice", "jaccard", "hausdorff95_mm", "mean_surface_mm"])
        for name, found in sets.items():
            for (case, structure), score in found.items():
                writer.writerow([name, as_text(case), structure.name, *np.round(astuple(score), 4).tolist()])


def write_plot(sets: dict[str, Scores], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((12, 4), layout="constrained")
    structures = structures_in(next(iter(sets.values())))
    titles = {"dice": "Dice", "jaccard": "Jaccard", "hausdorff95_mm": "95 % Hausdorff distance, mm"}
    for axes, (measure, title) in zip(figure.subplots(1, 3, sharey=True), titles.items(), strict=True):
        for n, (name, found) in enumerate(sets.items()):
            rows = [structures.index(structure) + 0.25 * (n - (len(sets) - 1) / 2) for _, structure in found]
            values = [getattr(score, measure) for score in found.values()]
            axes.plot(values, rows, "o", alpha=0.6, label=name, clip_on=False)
        axes.set(title=title, xlim=(0, None if measure.endswith("mm") else 1), ylim=(len(structures) - 0.5, -0.5))
        axes.set_yticks(range(len(structures)), [structure.name for structure in structures])
        axes.grid(alpha=0.3)
    if len(sets) > 1:
        figure.axes[0].legend()
    figure.savefig(path, format="png", dpi=110)
