import re
from pathlib import Path

import pytest

from support.command import temporalbone
from support.results import erase, rows_of, write_variant
from temporalbone.batch.cases import BatchCase
from temporalbone.batch.job import Outcome
from temporalbone.batch.listing import doubtful_first
from temporalbone.batch.summary import Summary
from temporalbone.errors import UserError
from temporalbone.structures import FACIAL_NERVE, STAPES


@pytest.mark.slow
def test_the_summary_and_the_page_follow_edits_and_marks(batch, sample, result, tmp_path):
    scans = [write_variant(sample, tmp_path / "in" / f"Jane {n}.nrrd", n) for n in range(2)]
    first, second = batch.run(*scans)
    assert float(first["cochlear_a_mm"]) == result.ears["left"].measurements["cochlear A"].value
    assert (first["electrode"], first["reviewed"], first["facial_nerve_to_cochlea_under"]) == ("no", "no", "yes")
    case, scan = max((first["case"], scans[0]), (second["case"], scans[1]))
    other = min(first["case"], second["case"])

    def row():
        return next(each for each in rows_of(batch.output) if each["case"] == case)

    def page_order():
        page = (batch.output / "summary.html").read_text("utf-8")
        assert (page.count('<img src="data:image/jpeg'), "Jane" in page) == (4, False)
        return re.findall(r'href="(case-\w+)/report.html"', page)

    assert page_order() == [other, case]
    erase(batch.output / case / "left.seg.nrrd", FACIAL_NERVE)
    erase(batch.output / case / "left.seg.nrrd", STAPES, 1.0)
    batch.run(*(each for each in scans if each != scan))
    assert (row()["facial_nerve_status"], row()["facial_nerve_length_mm"]) == ("check", "")

    batch.run(*scans)
    assert (row()["stapes_mm3"], row()["stapes_status"], row()["edited"]) == ("", "not drawn", "facial nerve; stapes")
    assert (row()["facial_nerve_length_status"], row()["facial_nerve_to_stapes_mm"]) == ("check", "")
    assert page_order() == [case, other]

    done = temporalbone("review", batch.output / case, "--scan", scan, "--side", "left")
    assert "good (edited, reviewed)" in done.stdout, done.stderr
    assert (row()["reviewed"], row()["facial_nerve_length_reason"]) == ("yes", "it is under the normal range")
    assert page_order() == [other, case]
    assert len(batch.segmented) == 2


def test_a_finding_comes_before_a_doubtful_nerve_and_that_before_other_flags():
    clean = {"status": "done", "side": "left", "warnings": "", "findings": "none"}
    rows = [
        clean | {"case": "a", "findings": "a note of my own: yes."},
        clean | {"case": "b", "incus_status": "check", "stapes_status": "not drawn"},
        clean | {"case": "c", "facial_nerve_status": "check"},
        clean | {"case": "d", "electrode": "yes"},
        clean | {"case": "e", "status": "failed"},
    ]
    assert [ear.case for ear in doubtful_first(rows)] == list("dcba")


def test_a_doubt_that_is_a_limit_of_the_scan_does_not_bring_an_ear_forward():
    coarse = {
        "status": "done",
        "side": "left",
        "warnings": "",
        "facial_nerve_status": "check",
        "otosclerosis": "cannot tell",
    }
    rows = [
        coarse | {"case": "a", "attention": "none"},
        coarse | {"case": "b", "attention": "incus", "incus_status": "check"},
        coarse | {"case": "from an earlier release", "attention": ""},
    ]
    ears = doubtful_first(rows)
    assert [ear.attention for ear in ears] == [["otosclerosis", "facial nerve"], ["incus"], []]


def test_the_summary_is_safe_in_a_spreadsheet(tmp_path):
    summary = Summary(tmp_path)
    summary.add(Outcome(BatchCase(Path('=HYPERLINK("x"),\n'), "case-1"), failure="@cmd"))
    summary.write()
    assert [(row["input"], row["reason"]) for row in rows_of(tmp_path)] == [('\'=HYPERLINK("x"),\n', "'@cmd")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("summary.csv", "my,own\n"),
        ("summary.csv", "case,input,status,reason,side,warnings,my notes\na,b,done,,left,,mine\n"),
        ("summary.html", "<p>mine"),
        ("cases.json", "[1]"),
    ],
)
def test_a_users_file_of_the_same_name_is_spared(batch, sample_file, name, text):
    batch.output.mkdir()
    (batch.output / name).write_text(text)
    with pytest.raises(UserError, match=name):
        batch.run(sample_file)
    assert (batch.output / name).read_text() == text
