"""`summary.csv`: a row for each ear, or for each case that failed. It alone names the input files."""

import csv
from collections import defaultdict
from pathlib import Path

from ..errors import UserError
from ..results.edits import stored_ears
from ..results.folder import REPORT, read_report
from ..support.columns import as_text
from ..support.files import replacing
from .job import Outcome
from .listing import OTHER_COLUMNS, SUMMARY, Row, read_rows
from .rows import columns, rows_of


class Summary:
    """The rows of earlier runs are kept, since nothing else says which scan a case folder belongs to."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self._by_case = defaultdict[str, list[Row]](list)
        for row in read_rows(output):
            if not row.keys() <= set(columns(row.keys())):
                raise UserError(OTHER_COLUMNS)
            self._by_case[row["case"]].append(row)

    @property
    def rows(self) -> list[Row]:
        return sorted((row for rows in self._by_case.values() for row in rows), key=lambda row: row["input"])

    def add(self, outcome: Outcome) -> None:
        """The outcome replaces the case's earlier rows, its twins', and an earlier failure of its input."""
        case = outcome.case
        about = {"case": case.id, "input": str(case.scan), "copies": "\n".join(map(str, case.copies))}
        for name, (first, *_) in list(self._by_case.items()):
            if name in case.twins or (first["status"] == "failed" and first["input"] == about["input"]):
                del self._by_case[name]
        rows = rows_of(outcome.report) if outcome.report else [{"status": "failed", "reason": outcome.failure}]
        self._by_case[case.id] = [_as_text(about | row) for row in rows]

    def follow(self, case: str) -> None:
        """Bring a listed case's rows up to date with its folder, without its scan."""
        folder = self.output / case
        if case not in self._by_case or not (folder / REPORT).exists():
            return
        first = self._by_case[case][0]
        about = {"case": case, "input": first["input"], "copies": first.get("copies", "")}
        try:
            report = read_report(folder)
            current = {side for side, ear in stored_ears(folder, report).items() if not ear.out_of_date}
            rows = list(rows_of(report, report.ears.keys() - current))
        except UserError as error:
            rows = [{"status": "failed", "reason": str(error)}]
        self._by_case[case] = [_as_text(about | row) for row in rows]

    def write(self) -> None:
        rows = self.rows
        with (
            replacing(self.output / SUMMARY) as path,
            path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
        ):
            writer = csv.DictWriter(file, columns({key for row in rows for key in row}), quoting=csv.QUOTE_NONNUMERIC)
            writer.writeheader()
            writer.writerows(rows)


def _as_text(row: Row) -> Row:
    return {key: as_text(cell) for key, cell in row.items()}
