"""`report.html`, as Chromium shows and prints it."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from support.browser import chromium, opened
from support.command import assert_refused, temporalbone
from support.ears import mirrored, result_of, with_record, with_source
from temporalbone.anatomy.slices import MARK
from temporalbone.atlas.calibration import Calibration
from temporalbone.imaging.geometry import Grid, Volume
from temporalbone.imaging.jpeg import address_of
from temporalbone.imaging.sections import NORMALS, Section
from temporalbone.operations.cochlear_implant import wording
from temporalbone.reporting import gallery, pictures
from temporalbone.reporting.figures import NERVE, SOLID
from temporalbone.results.folder import read_figures, read_report, write_result
from temporalbone.results.rechecking import recheck
from temporalbone.scans.scan import Scan

pytestmark = pytest.mark.slow

LABEL = '</title></style><script>alert(1)</script>"} Ohr 7 耳'


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def both(ear, tmp_path_factory):
    """With the sample's mirror image as the right ear."""
    result = with_record(result_of(ear, mirrored(ear)), warnings=["<script>x</script>"])
    write_result(replace(result, label=LABEL, notes=["<img src=http://a>"]), folder := tmp_path_factory.mktemp("both"))
    return folder / "report.html"


def shot(canvas):
    return np.array(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB")).astype(int)


def yellow(picture):
    red, green, blue = np.moveaxis(picture, -1, 0)
    return (red > blue + 70) & (green > blue + 70)


def pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))


def test_it_needs_nothing_else_opens_with_the_flags_and_keeps_text_as_text(browser, both, result):
    page, faults = opened(browser, both)
    assert page.locator("h2").first.inner_text() == "Needs attention"
    assert page.locator(".name").inner_text().startswith(f"{LABEL} · scan {result.ears['left'].record.scan_digest}")
    assert all(page.get_by_text(words).is_visible() for words in ("<script>x</script>", "<img src=http://a>"))
    pictured = page.locator(".flags img[data-ear=left]").evaluate_all("images => images.map(image => image.dataset.of)")
    assert pictured == result.ears["left"].record.attention != []
    assert "Check: stapes" in page.locator(".limits").last.inner_text()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth >= 480)")
    assert 2 <= pages(page) <= 4
    assert faults == []


def test_on_a_phone_nothing_runs_off_the_edge_and_left_stays_beside_right(browser, both):
    page, _ = opened(browser, both, 360, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    right, left = (
        page.locator(f'img[data-ear={side}][data-of="cochlear A"]').bounding_box() for side in ("right", "left")
    )
    assert (right["y"], right["x"] < left["x"], left["width"] > 150) == (left["y"], True, True)


def test_the_model_turns_and_its_parts_switch(browser, both):
    page, faults = opened(browser, both)
    model = page.locator(".model").last
    canvas = model.locator("canvas")
    with_bone = shot(canvas)
    model.get_by_label("bone", exact=True).uncheck()
    before = shot(canvas)
    assert (with_bone != before).any(-1).mean() > 0.15
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 330, box["y"] + 200, steps=3)
    page.mouse.up()
    assert (yellow(before) & yellow(shot(canvas))).sum() < 0.7 * yellow(before).sum()
    model.get_by_label("facial nerve").uncheck()
    model.get_by_label("stapes").uncheck()
    assert yellow(shot(canvas)).sum() == 0
    assert faults == []


def test_the_slices_scroll_with_and_without_outlines_and_are_not_mirrored(browser, both):
    page, faults = opened(browser, both)
    for slices, lateral in zip(page.locator(".slices").all(), (-1, 1), strict=True):
        canvas = slices.locator("canvas")
        slices.get_by_label("Go to").select_option("incus")
        slices.get_by_label("Width").select_option("20 mm")
        picture = shot(canvas)
        middle = len(picture) // 2
        assert picture[middle - 6 : middle + 6, middle - 6 : middle + 6].mean() > 130
        assert np.sign(middle - np.nonzero(yellow(picture))[1].mean()) == lateral
        slices.get_by_label("outlines").uncheck()
        plain = shot(canvas)
        assert yellow(plain).sum() == 0
        slider = slices.get_by_label("Level")
        level = float(slider.input_value())
        canvas.dispatch_event("wheel", {"deltaY": 100})
        assert float(slider.input_value()) == level - 0.25
        slider.fill("12")
        assert np.abs(shot(canvas) - plain).mean() > 10
    assert faults == []


def test_a_planned_ear_adds_the_checklist_the_arrays_and_the_path(browser, planned_result, tmp_path):
    write_result(planned_result, tmp_path)
    page, faults = opened(browser, tmp_path / "report.html")
    assert all(
        page.locator(f'img[data-of="{each}"]').count()
        for each in ("low tegmen", wording.ARRAYS_PICTURE, *wording.PATH_PICTURES)
    )
    assert page.get_by_label("drill path").is_checked()
    assert (pages(page) <= 3, faults) == (True, [])


def test_a_noisy_fine_scan_keeps_within_its_share_of_the_page_and_shows_nothing_far_from_the_ear(planned_result):
    left = planned_result.ears["left"]
    ear = left.ear

    def showing(values, grid):
        """The ear, on a scan of these values that is taken to be in Hounsfield units."""
        shown = with_source(ear, volume=Volume(values.astype("f4"), grid.index_to_mm))
        vars(shown.scan)["calibration"] = Calibration()
        return shown

    grid = ear.atlas.places.temporal_bone.grid(0.3).moved(ear.atlas_to_patient)
    noisy = showing(np.random.default_rng(0).uniform(-1000, 2400, grid.shape), grid)
    figures = gallery.galleries_of([replace(left, ear=noisy)])["left"]
    pictures_bytes = sum(len(address_of(each.jpeg)) for each in figures.by_subject.values())
    assert 0 < len(figures.viewer_json) < gallery.MOST_BYTES - pictures_bytes
    ahead_mm = ear.atlas_to_patient @ (0, -45, 0, 1)
    everywhere = Grid.over((-200, -200, -200), (200, 200, 200), 50)
    wide = showing(np.full(everywhere.shape, 2400), everywhere)
    assert np.array(pictures.place_slice(wide, ahead_mm[:3], "coronal", 15)[1])[100:150, 100:150].max() == 0
    assert (
        np.array(pictures.place_slice(wide, ear.scan.pose.centre_mm, "coronal", 15)[1])[100:150, 100:150].max() == 255
    )


def test_a_measurement_is_drawn_at_its_true_length(result):
    left = result.ears["left"]
    measurement = left.measurements["cochlear A"]
    caption, picture = pictures.measurement_slice(left.ear, np.array(measurement.points_lps_mm), "cochlear")
    marked = np.argwhere((np.array(picture) == MARK).all(-1))
    drawn_mm = np.ptp(marked @ np.linalg.svd(marked - marked.mean(0))[2][0]) * max(15, measurement.value + 6) / 480
    assert (caption, drawn_mm) == ("cochlear view", pytest.approx(measurement.value, abs=0.2))


@given(st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda normal: np.linalg.norm(normal) > 0.1))
def test_a_section_is_square_and_never_has_the_patients_left_on_the_left(normal):
    section = Section.across(normal, (1, 2, 3), 20)
    np.testing.assert_allclose(section.axes.T @ section.axes, np.eye(3), atol=1e-9)
    assert section.letters[0] != "L"
    assert [Section.across(each, (0, 0, 0), 1).letters for each in NORMALS.values()] == ["RLA", "RLS", "APS"]


def test_the_label_stays_through_a_recheck_until_another_is_given(result, sample, tmp_path):
    write_result(replace(result, label="Course 1"), tmp_path)
    for label, wanted in ((None, "Course 1"), ("Course\n2", "Course 2")):
        recheck(tmp_path, Scan(sample), label=label)
        assert read_report(tmp_path).label == wanted
        assert f"{wanted} · scan" in (tmp_path / "report.html").read_text("utf-8")
    assert_refused(temporalbone("segment", "none", "-o", tmp_path / "new", "--label", "x" * 81), "80 characters")


def test_the_digest_follows_the_voxels_and_not_their_type_or_order(sample):
    changed = sample.array.copy()
    changed[3, 4, 5] += 2
    assert Scan(sample.having(sample.array[::-1].astype("f4"))).digest == Scan(sample).digest
    assert Scan(sample.having(changed)).digest != Scan(sample).digest


def test_the_figures_of_an_early_page_are_found(stored):
    assert {SOLID, NERVE} <= read_figures(stored / "result", "left").by_subject.keys()
