"""The manual's tables say what the code's tables do."""

import pytest

from support.command import ROOT
from support.manual import tables
from temporalbone.assessment.findings.table import FINDINGS
from temporalbone.assessment.names import FindingName
from temporalbone.structures import OSSICLES


def rows_by_finding():
    found = [table for page in ("findings.md", "planning.md") for table in tables(ROOT / "docs" / page)]
    return {row["Finding"]: row for table in found for row in table if "Yes if" in row}


def test_the_manual_the_names_and_the_table_list_the_same_findings():
    assert list(rows_by_finding()) == list(FindingName) == list(FINDINGS)


@pytest.mark.parametrize("name", FINDINGS)
def test_a_findings_row_in_the_manual(name):
    row, check = rows_by_finding()[name], FINDINGS[name]
    threshold = check.threshold
    lowers = "ossicles" if check.lowers == OSSICLES else ", ".join(each.name for each in check.lowers)
    assert row["Yes if"] == str(threshold)
    assert float(row["Error"]) == threshold.error
    assert float(row["Thickest slices, mm"]) == threshold.thickest_mm
    assert row["Source"].casefold() == threshold.source.casefold()
    assert row.get("Lowers", "") == lowers
