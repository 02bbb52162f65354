"""Segment must run on the scan that the user is looking at."""

import gc
import weakref

import numpy as np
import pytest
import slicer

from support.host import application, pythonqt
from temporalbone.errors import UserError


def load(name):
    """As the load dialog does: add the volume, and show it."""
    node = slicer.util.addVolumeFromArray(np.full((20, 20, 20), -1000, np.int16), name=name)
    slicer.app.applicationLogic().GetSelectionNode().SetActiveVolumeID(node.GetID())
    slicer.app.applicationLogic().PropagateVolumeSelection(0)
    return node


def shown():
    return slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode").GetBackgroundVolumeID()


def test_the_selector_and_the_views_follow_each_other(panel):
    first, second = load("first"), load("second")
    assert panel.ui.volumeSelector.currentNode() is second
    later = application.open_panel(type(panel))
    assert later.ui.volumeSelector.currentNode() is second
    application.close_panel(later)
    panel.ui.volumeSelector.setCurrentNode(first)
    assert shown() == first.GetID()


def test_a_saved_scene_keeps_its_ct_landmarks_and_settings_and_renaming_keeps_the_landmarks(panel, tmp_path):
    ui = panel.ui
    load("first")
    load("second").SetName("renamed")
    ui.landmarkSelector.setCurrentNode(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", "points"))
    ui.landmarkSelector.currentNode().AddControlPoint((1, 2, 3), "round window")
    pythonqt.unwrap(ui.volumeSelector).signal()
    ui.sideBox.currentIndex = 2
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    chosen = [selector.currentNode() for selector in (ui.volumeSelector, ui.landmarkSelector)]
    assert ([node and node.GetName() for node in chosen], ui.sideBox.currentIndex) == (["renamed", "points"], 2)
    assert shown() == chosen[0].GetID()


@pytest.mark.slow
def test_a_task_that_has_ended_lets_go_of_its_scan(logic):
    volume = load("empty")
    task = logic.start_segmenting(volume)
    with pytest.raises(UserError, match="No ear"):
        task.wait()
    image = weakref.ref(volume)
    slicer.mrmlScene.RemoveNode(volume)
    del volume
    gc.collect()
    assert image() is None
