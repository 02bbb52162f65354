"""Cases that are the product's own results. They teach only what a person has edited or marked as reviewed."""

from dataclasses import replace
from pathlib import Path

from ...errors import UserError
from ...results.edits import StoredEar
from ...results.folder import REPORT, read_report
from ...results.label_files import LABEL_ENDINGS, stem_of
from ...scans.reading import series_to_reopen
from ...structures import SIDES
from .listings import Listing

HOW_TO_MARK = (
    "Correct them, or mark what is right with 'temporalbone review DIR --scan SCAN --side SIDE' or, in Slicer, "
    "with Mark reviewed."
)


def report_file(labels: Path) -> Path | None:
    """The report of a label file: its result folder's, or the one that Slicer saves with a case."""
    stem = stem_of(labels, LABEL_ENDINGS)
    path = labels.with_name(REPORT if stem in SIDES else f"{stem}.{REPORT}")
    return path if path.is_file() else None


def vouched_for(listing: Listing) -> list[Listing]:
    """A result as a listing for each ear that teaches something. Labels from elsewhere are taken whole."""
    if not any(map(report_file, listing.labels)):
        return [listing]
    ears = []
    for labels in listing.labels:
        path = report_file(labels)
        records = read_report(path.parent, path.name).ears if path else {}
        side = next((side for side in records if len(records) == 1 or labels.name.startswith(side)), None)
        if side is None:
            raise UserError(f"its report does not describe {labels.name}")
        ear = StoredEar.read(labels, side, records[side])
        if taught := (ear.edited | ear.reviewed).intersection(ear.fingerprints):
            series = series_to_reopen(listing.scan, records[side].series)
            title = f"{listing.title}, {side}" if labels.name.startswith(side) else listing.title
            ears.append(replace(listing, labels=(labels,), taught=taught, series=series, shown_as=title))
    return ears
