import shutil
import subprocess

import pytest

from support.desktop.launch import ROOT
from support.desktop.user import answering, click, do
from TemporalBoneSegmentationLib.install import inventory


@pytest.fixture
def bare(panel, monkeypatch, tmp_path):
    monkeypatch.setattr(inventory, "private_root", lambda: tmp_path / "Müller")
    if not inventory.missing():
        pytest.skip("this Slicer has every package among its own")
    panel.logic.cancel()


def test_the_first_click_asks_for_a_ct_and_only_then_installs_and_segments(bare, panel, ui):
    click(ui.segmentButton)
    assert "Choose a CT" in ui.statusLabel.text

    has_torch = bool(inventory.own_torch())
    click(ui.sampleButton)
    with answering("Ok") as questions:
        do(panel, ui.segmentButton)
    assert ("GB" in questions[0]) != has_torch
    assert panel.results.ear.side == "left", ui.statusLabel.text
    assert panel.results.node.GetSegmentation().GetNumberOfSegments() == 8


def test_gathered_packages_are_installed_from_their_folder(bare, panel, ui, tmp_path, monkeypatch):
    script = ROOT / "TemporalBoneSegmentation" / "Scripts" / "gather_wheels.py"
    wheels = tmp_path / "memory stick"
    subprocess.run([shutil.which("PythonSlicer"), script, wheels, "-q"], check=True, capture_output=True)
    with answering(wheels, "Ok") as dialogs:
        click(ui.wheelsButton)
    shutil.rmtree(wheels)
    assert "from the folder" in dialogs[1]
    assert "are installed" in ui.statusLabel.text
    click(ui.sampleButton)
    do(panel, ui.segmentButton)
    assert panel.results.ear, ui.statusLabel.text
