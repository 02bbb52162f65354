"""The test behind Slicer's Reload and Test button. It downloads and installs nothing."""

import unittest
from contextlib import closing

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from temporalbone.structures import CORE_STRUCTURES, TERMINOLOGY

from . import startup
from .install import inventory
from .logic.segmentation import TemporalBoneSegmentationLogic
from .scene import volumes


class TemporalBoneSegmentationTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        for test in (self.test_sample_and_terminology, self.test_segmenting):
            self.setUp()
            try:
                test()
            except unittest.SkipTest as skipped:  # Reload and Test would show it as a failure.
                self.delayDisplay(str(skipped))

    def test_sample_and_terminology(self) -> None:
        from temporalbone.simulation.sample_scan import sample_scan

        self.assertEqual(startup.load_terminology(), TERMINOLOGY)
        in_scene = volumes.scan_of(startup.load_sample()).volume
        np.testing.assert_allclose(in_scene.index_to_mm, sample_scan("left").index_to_mm, atol=1e-6)

    def test_segmenting(self) -> None:
        if missing := inventory.missing():
            self.skipTest(f"Segmenting was not tested: click Segment once to install {', '.join(missing)}.")
        self.delayDisplay("Segmenting a simulated left ear")
        with closing(TemporalBoneSegmentationLogic()) as logic:
            ears = logic.segment(startup.load_sample())
        self.assertEqual(list(ears), ["left"])
        for structure in CORE_STRUCTURES:
            surface = ears["left"].GetClosedSurfaceInternalRepresentation(structure.id)
            self.assertGreater(surface.GetNumberOfPoints(), 20, structure.name)
        self.delayDisplay("All eight structures were drawn")
