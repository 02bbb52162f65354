import json

import pytest

from support.copies import EngineCopy
from support.results import rows_of
from temporalbone.assessment.findings.table import FINDINGS
from temporalbone.assessment.measurements.table import METHODS
from temporalbone.errors import UserError
from temporalbone.operations.table import OPERATIONS
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.record import RecordedOptions


def test_every_row_that_not_all_ears_get_is_asked_for_by_an_operation():
    asked = {name for each in OPERATIONS.values() for name in (*each.findings, *each.measurements)}
    assert asked == {name for name, row in (FINDINGS | METHODS).items() if not row.for_every_ear}


def test_an_unknown_operation_is_refused_with_the_known_ones():
    with pytest.raises(UserError, match="one of: cochlear-implant"):
        Segmenter(Options(operations=["haircut"]))


def test_plan_and_the_default_operation_are_the_same_choice():
    assert RecordedOptions.of(Options(plan=True)) == RecordedOptions.of(Options(operations=["cochlear-implant"]))


@pytest.mark.slow
def test_an_operation_that_is_a_folder_and_a_row_reaches_the_command_line_report_and_summary(sample_file, tmp_path):
    later = EngineCopy(tmp_path)
    later.add_the_made_up_operation()
    later.run("batch", sample_file, "--operation", "middle-fossa", "-o", tmp_path / "batch")
    (case,) = (tmp_path / "batch").glob("case-*")
    terminal = later.run("recheck", case, "--scan", sample_file).stdout

    ear = json.loads((case / "report.json").read_text())["ears"]["left"]
    top_lps_mm = ear["operations"]["middle-fossa"]["top_lps_mm"]
    assert f"The dura <rises> to {top_lps_mm}." in terminal
    assert list(ear["structures"])[8:] == ["dura"]
    assert list(ear["findings"])[17:] == ["low tegmen"]
    assert "implant" not in ear

    page = (case / "report.html").read_text("utf-8")
    assert "<h2>Left ear: middle fossa</h2>" in page
    assert "The dura &lt;rises&gt; to" in page
    assert 'data-of="the top"' in page
    assert page.index("It is made up.") < page.index("<h2>Structures")

    (row,) = rows_of(tmp_path / "batch")
    assert float(row["dura_top_mm"]) == top_lps_mm[2]
    assert float(row["low_tegmen_value"]) == ear["findings"]["low tegmen"]["value"]
    assert "path_feasible" not in row
