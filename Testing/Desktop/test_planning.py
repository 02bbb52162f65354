import re

import numpy as np
import pytest
import slicer

from support.desktop import views
from support.desktop.user import click, do, drag
from TemporalBoneSegmentationLib.scene.volumes import values_at


@pytest.fixture
def planned(panel, ui, head):
    do(panel, ui.planButton)
    assert ui.planDetails.visible, ui.statusLabel.text


def path_mm(panel):
    return slicer.util.arrayFromMarkupsControlPoints(panel.planning.implant.nodes.path, world=True)


def nerve_clearance_mm(ui):
    return float(re.search(r"<td>facial nerve</td>.*?(-?\d+\.\d\d)", ui.pathLabel.text)[1])


def test_a_plan_is_one_layer_and_the_view_along_it_shows_the_path_and_the_round_window(planned, panel, ui):
    segmentation = panel.results.node.GetSegmentation()
    assert segmentation.GetNumberOfSegments() == 13
    assert segmentation.GetNumberOfLayers() == 1

    click(ui.alongButton)
    entry_mm, window_mm = path_mm(panel)
    view = views.slice_view("Red")
    red, green, blue = views.pixels(view)
    scale = view.devicePixelRatioF()
    for share in (0.2, 0.5, 0.8):
        x, y = (views.pixel_of(view, entry_mm + share * (window_mm - entry_mm)) * scale).round().astype(int)
        assert min(green[y, x], blue[y, x]) > red[y, x] + 40, "the path is cyan"
    for view in (views.slice_view("Red"), views.three_d()):
        red, green, blue = views.pixels(view)
        x, y = (views.pixel_of(view, window_mm) * scale).round().astype(int)
        is_pink = (red > green + 30) & (blue > green + 15)
        assert is_pink[y - 3 : y + 4, x - 3 : x + 4].any(), "the round window is pink"


@pytest.mark.parametrize("button", ["alongButton", "lateralButton"])
def test_the_entry_slides_on_the_cortex_and_the_clearances_follow(planned, panel, ui, head, button):
    best_mm = nerve_clearance_mm(ui)
    do(panel, getattr(ui, button))
    view = views.three_d()
    start_mm, window_mm = path_mm(panel)
    start = views.pixel_of(view, start_mm)
    moves_mm = []
    for _ in drag(view, [start + np.array([0, step]) for step in (0, 2, 4, 12, 24)]):
        entry_mm = path_mm(panel)[0]
        moves_mm.append(np.linalg.norm(entry_mm - start_mm))
        outwards = (entry_mm - window_mm) / np.linalg.norm(entry_mm - window_mm)
        assert values_at(head, entry_mm - 0.2 * outwards[None]).max() > 400
        assert values_at(head, entry_mm + np.outer([1, 2, 4], outwards)).max() < 400
    assert 0 < moves_mm[1] < 1.5
    assert 1 < moves_mm[-1] < 10
    np.testing.assert_allclose(path_mm(panel)[1], window_mm)
    dragged_mm = nerve_clearance_mm(ui)
    assert 0 < abs(dragged_mm - best_mm) < 1.5

    do(panel, ui.planButton)
    assert "Your path" in ui.pathLabel.text
    assert nerve_clearance_mm(ui) == pytest.approx(dragged_mm, abs=0.02)
    do(panel, ui.bestPathButton)
    assert nerve_clearance_mm(ui) == pytest.approx(best_mm, abs=0.02)
