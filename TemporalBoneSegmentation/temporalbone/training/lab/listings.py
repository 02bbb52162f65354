"""Find the cases in a folder, in any of the layouts that labs keep."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ...batch.listing import inputs_of, read_rows
from ...batch.register import Record, read_register
from ...errors import UserError
from ...results.label_files import LABEL_ENDINGS, entries_of, label_files, label_names, stem_of
from ...scans.image_files import is_image_file
from ...structures import Structure

_CLINICAL = "-clinical"
_RESULT_FILES = ("left.seg.nrrd", "right.seg.nrrd")


@dataclass(frozen=True)
class Listing:
    name: str
    scan: Path
    labels: tuple[Path, ...]
    landmarks: Path | None = None
    clinical: Path | None = None
    """A clinical CT of the same ear, for the paper's third augmentation layer."""
    label_names: dict[int, str] | None = None
    series: str | None = None
    taught: frozenset[Structure] | None = None
    """The structures to learn from, if not all that are drawn."""
    shown_as: str = ""
    record: Record | None = None
    """What the scan must hold, if the case is one of a batch."""

    @property
    def title(self) -> str:
        """A case of a batch goes by its folder, since its scan's name may identify the patient."""
        return self.shown_as or self.name

    @property
    def subject(self) -> str:
        """The name, less any word for a side. In a batch, scans of one name in different folders are not one."""
        parts = (self.name, str(self.scan.parent)) if self.record else (self.name,)
        return "\t".join(_without_sides(part) for part in parts)


def _without_sides(name: str) -> str:
    words = re.split(r"[-_ ./\\]+", name.lower())
    return " ".join(word for word in words if word not in ("left", "right", "l", "r", "lt", "rt"))


def find_listings(folder: Path, scans: Path | None = None) -> tuple[list[Listing], list[str]]:
    """The cases, and what is wrong with the rest."""
    if not folder.is_dir() or (scans and not scans.is_dir()):
        raise UserError("The folder of cases or of scans does not exist. Check its path.")
    names = None
    labels: dict[str, tuple[Path, ...]]
    if (folder / "imagesTr").is_dir():
        labels = {stem_of(path): (path,) for path in entries_of(folder / "labelsTr") if is_image_file(path)}
        names = label_names(folder)
        images = [(stem_of(path).removesuffix("_0000"), path) for path in entries_of(folder / "imagesTr")]
    else:
        labels = label_files(folder)
        images = [(stem_of(path), path) for path in entries_of(scans or folder)]
    results = {file.parent for files in labels.values() for file in files if file.name in _RESULT_FILES}
    images = [(stem, path) for stem, path in images if path not in results and _may_be_a_scan(path)]
    beside = (*entries_of(scans or folder), *entries_of(folder))
    marks = {stem_of(p, (".mrk.json", ".fcsv")): p for p in beside if p.suffix.lower() in (".json", ".fcsv")}
    batch = _batch_inputs(folder, scans)
    records = read_register(folder) if batch else {}

    listings = []
    unlabelled = [stem for stem, path in images if path.is_file() and stem.removesuffix(_CLINICAL) not in labels]
    faults = [] if scans else [f"{stem}: the scan has no labels" for stem in unlabelled]
    for name, files in labels.items():
        matches = [batch[name]] if name in batch else [path for stem, path in images if stem == name]
        if len(matches) == 1:
            clinical = next((path for stem, path in images if stem == name + _CLINICAL), None)
            listing = Listing(name, matches[0], files, marks.get(name), clinical, names)
            if name in batch:
                listing = replace(listing, name=stem_of(matches[0]), shown_as=name, record=records.get(name))
            listings.append(listing)
        elif name not in records:  # Else it is an unedited twin, which the summary does not list.
            fault = "several scans have this name" if matches else "no scan has this name; see --scans"
            faults.append(f"{name}: {fault}")
    if not listings and not faults:
        raise UserError(
            "The folder holds no cases. Each needs a scan, with NAME.seg.nrrd or NAME-truth.nrrd beside it."
        )
    return listings, faults


def _may_be_a_scan(path: Path) -> bool:
    return not path.name.lower().endswith(LABEL_ENDINGS) and (path.is_dir() or is_image_file(path))


def _batch_inputs(folder: Path, scans: Path | None) -> dict[str, Path]:
    """The scan of each case folder of a batch: where its summary says, or else under the same name in `scans`."""
    if not any(folder.glob("case-*")):
        return {}
    inputs = inputs_of(read_rows(folder))
    return {case: path if path.exists() or not scans else scans / path.name for case, path in inputs.items()}
