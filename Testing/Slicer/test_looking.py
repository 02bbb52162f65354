import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import slicer

from support.command import ROOT
from support.ears import result_of, with_a_mass
from support.host import pictures, pythonqt, scene
from support.host.application import click, wait_until
from temporalbone.atlas.landmarks import NAMES
from temporalbone.imaging.geometry import RAS_TO_LPS, affine, apply
from temporalbone.imaging.itk import write_volume
from temporalbone.results.folder import write_result


def yellow_pixels():
    red, green, blue = np.moveaxis(pictures.three_d(200).astype(int), -1, 0)
    return ((red > blue + 90) & (green > blue + 90)).sum()


@pytest.mark.slow
def test_the_nerve_shows_through_faint_bone_and_in_the_opened_mastoid(ear, panel):
    ui = panel.ui
    click(ui.lateralButton)
    bare = yellow_pixels()
    wait_until(lambda: not panel.logic.busy)
    drawing = panel.logic.task
    assert yellow_pixels() > 0.7 * bare > 20
    ui.boneSlider.value = 100
    assert yellow_pixels() < 0.3 * bare
    click(ui.openMastoidBox)
    assert ui.boneSlider.value == 100
    assert yellow_pixels() > 0.7 * bare
    assert panel.logic.task is drawing
    slicer.mrmlScene.RemoveNode(ear)
    assert not panel.looking.bone.node.GetDisplayVisibility()
    assert not ui.openMastoidBox.checked


@pytest.mark.slow
def test_a_click_on_a_flagged_structure_goes_to_the_doubt(ear, volume, panel, result):
    scene.erase_half(ear, "facial_nerve")
    motion = affine(None, (30, -20, 10))
    ear.SetAndObserveTransformNodeID(scene.put_under(volume, motion).GetID())
    panel.logic.start_rechecking(ear).wait()
    panel.enter()
    links = {name: address for address, name in re.findall(r"<a href='([^']*)'>([^<]*)", panel.ui.findingsLabel.text)}
    pythonqt.unwrap(panel.ui.findingsLabel).linkActivated.emit(links["facial nerve"])
    centre = slicer.util.arrayFromVTKMatrix(slicer.util.getNodesByClass("vtkMRMLSliceNode")[0].GetSliceToRAS())[:3, 3]
    foramen_lps_mm = result.ears["left"].record.landmarks_lps_mm["stylomastoid foramen"]
    np.testing.assert_allclose(centre, apply(motion @ RAS_TO_LPS, foramen_lps_mm), atol=0.05)


def test_a_finding_that_is_not_a_no_is_a_link(ear, panel):
    record = panel.results.ear.record
    electrode = replace(record.findings["electrode"], present=True)
    panel.results.ear.take(
        replace(record, findings=record.findings | {"electrode": electrode}, attention=["electrode"])
    )
    panel.enter()
    (address,) = re.findall(r"<a href='([^']*)'><b[^>]*>electrode: yes", panel.ui.findingsLabel.text)
    assert json.loads(address) == panel.results.ear.record.landmarks_lps_mm["cochlea centre"]


@pytest.mark.slow
def test_the_departures_are_listed_and_outlined_on_request(plain_ear, panel, tmp_path):
    from temporalbone.worker.tasks import write_surfaces
    from TemporalBoneSegmentationLib.scene import showing

    diseased = with_a_mass(plain_ear)
    write_volume(diseased.scan.source.volume, tmp_path / "scan.nrrd")
    write_result(result_of(diseased), tmp_path / "out", page=False)
    write_surfaces(tmp_path / "out" / "left.seg.nrrd")
    volume = slicer.modules.volumes.logic().AddArchetypeVolume(str(tmp_path / "scan.nrrd"), "CT", 0)
    panel.results.choose(scene.add_result(tmp_path / "out", volume)["left"])
    assert "attic soft tissue: yes" in panel.ui.findingsLabel.text
    assert panel.ui.departuresButton.visible

    click(panel.ui.departuresButton)
    wait_until(lambda: not panel.logic.busy)
    (outlines,) = panel.results.ear.companions
    first = panel.results.ear.record.departures[0]
    labels = scene.labels_of(outlines)
    assert (labels.array == 1).sum() * labels.grid.voxel_mm3 == pytest.approx(first.volume_mm3, rel=0.1)
    showing.hide_all_but(None)
    assert not outlines.GetDisplayVisibility()


def test_a_healthy_ear_says_so_and_offers_no_outline(ear, panel):
    panel.enter()
    assert "Limits of this scan" in panel.ui.findingsLabel.text
    assert not panel.ui.departuresButton.visible


def test_the_grey_structures_have_coloured_edges_while_they_are_shown(ear, panel):
    from TemporalBoneSegmentationLib.scene import views

    def green_pixels():
        red, green, blue = np.moveaxis(pictures.slice_view("Red", 200).astype(int), -1, 0)
        return ((green > red + 100) & (green > blue + 60)).sum()

    views.show_ear(panel.results.ear)
    assert green_pixels() > 30
    ear.GetDisplayNode().SetSegmentVisibility("inner_ear", False)
    assert green_pixels() == 0


def test_each_landmark_has_its_own_words_and_picture(panel):
    panel.ui.landmarkSection.collapsed = False
    guides = []
    for index in range(len(NAMES)):
        panel.ui.landmarkBox.currentIndex = index
        guides.append(re.fullmatch(r'<p>(.+)</p><p><img src="(.+)"></p>', panel.ui.landmarkGuide.text).groups())
    assert len({words for words, _ in guides}) == len({picture for _, picture in guides}) == len(NAMES)


def test_every_control_has_a_tooltip():
    widgets = ElementTree.parse(ROOT / "Resources" / "UI" / "TemporalBoneSegmentation.ui").iter("widget")
    controls = [each for each in widgets if re.search("Box|PushButton|Slider|Edit", each.get("class"))]
    assert len(controls) > 40
    assert [each.get("name") for each in controls if each.find("property[@name='toolTip']") is None] == []
