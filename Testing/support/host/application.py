"""The scene, the logics, `slicer.app` and the scripted-module base classes."""

import os
import sys
import time
import types
import unittest

import slicer
import slicer.util
from PySide6 import QtCore, QtTest, QtWidgets

from . import pythonqt, widgets

# Like Slicer's, this launcher runs the interpreter as its child, which killing the launcher does not end.
_LAUNCHER = f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n'


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent=None):
        self.parent = parent
        self.layout = parent.layout()

    def setup(self):
        """Slicer adds its developer section here."""


class ScriptedLoadableModuleLogic:
    def __init__(self, parent=None):
        self.moduleName = type(self).__name__.removesuffix("Logic")

    def getParameterNode(self):
        node = slicer.mrmlScene.GetSingletonNode(self.moduleName, "vtkMRMLScriptedModuleNode")
        if node is None:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(self.moduleName)
            node.SetModuleName(self.moduleName)
            node = slicer.mrmlScene.AddNode(node)
        return node


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        print(message)


class Application:
    applicationName = "Slicer"

    def __init__(self, home, logic):
        self.temporaryPath, self.slicerUserSettingsFilePath = str(home / "temporary"), str(home / "Slicer.ini")
        self.slicerHome = str(home)
        self.logic, self.slots = logic, {"aboutToQuit()": [], "startupCompleted()": []}

    def applicationLogic(self):
        return self.logic

    def connect(self, signature, slot):
        self.slots[signature].append(slot)

    def emit(self, signature):
        for slot in self.slots[signature]:
            pythonqt.call_slot(slot, ())

    def layoutManager(self):
        return None

    def processEvents(self):
        QtWidgets.QApplication.processEvents()

    def testingEnabled(self):
        return True


def start(home):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    (home / "temporary").mkdir()
    (home / "PythonSlicer").write_text(_LAUNCHER)
    (home / "PythonSlicer").chmod(0o755)
    os.environ["PATH"] = f"{home}{os.pathsep}{os.environ['PATH']}"
    qt_application = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])
    slicer.app = Application(home, _scene(home))
    slicer.app.qt_application = qt_application
    bases = {name: value for name, value in globals().items() if name.startswith("ScriptedLoadableModule")}
    for name, members in (("ScriptedLoadableModule", bases), ("i18n", {"tr": str, "translate": lambda _, text: text})):
        sys.modules[f"slicer.{name}"] = module = types.ModuleType(name)
        vars(module).update(members)
    sys.modules["qt"] = pythonqt.module(QUiLoader=widgets.Loader)


def _scene(home):
    slicer.mrmlScene = scene = slicer.vtkMRMLScene()
    cache, files, application = slicer.vtkCacheManager(), slicer.vtkDataIOManager(), slicer.vtkSlicerApplicationLogic()
    cache.SetRemoteCacheDirectory(str(home / "cache"))
    files.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(files)
    application.SetMRMLScene(scene)
    application.SetTemporaryPath(str(home / "temporary"))
    slicer.modules = types.SimpleNamespace()
    for name, kind in {
        "Colors": slicer.vtkMRMLColorLogic,
        "Volumes": slicer.vtkSlicerVolumesLogic,
        "Terminologies": slicer.vtkSlicerTerminologiesModuleLogic,
        "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
        "Markups": slicer.vtkSlicerMarkupsLogic,
        "VolumeRendering": slicer.vtkSlicerVolumeRenderingLogic,
    }.items():
        logic = kind()
        if hasattr(logic, "SetModuleShareDirectory"):
            logic.SetModuleShareDirectory(str(home))
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(scene)
        application.SetModuleLogic(name, logic)
        setattr(slicer.modules, name.lower(), types.SimpleNamespace(logic=lambda logic=logic: logic))
    slicer.modules.colors.logic().AddDefaultColorNodes()
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    for name, plane in (("Red", "Axial"), ("Yellow", "Sagittal"), ("Green", "Coronal")):
        view = scene.CreateNodeByClass("vtkMRMLSliceNode")
        view.SetDefaultOrientation(plane)
        view.SetOrientationToDefault()
        for node in (view, slicer.vtkMRMLSliceCompositeNode()):
            node.SetLayoutName(name)
            scene.AddNode(node)
        view.UnRegister(None)
    for node in (slicer.vtkMRMLViewNode(), slicer.vtkMRMLCameraNode()):
        node.SetLayoutName("1")
        scene.AddNode(node)
    return application


def open_panel(widget_class):
    parent = QtWidgets.QWidget()
    QtWidgets.QVBoxLayout(parent)
    widget = widget_class(pythonqt.Proxy(parent))
    widget.setup()
    parent.resize(480, 300)
    parent.show()
    widget.enter()
    return widget


def close_panel(widget):
    widget.cleanup()
    widget.parent.deleteLater()
    QtCore.QCoreApplication.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)


def click(button):
    for _ in range(3):  # A section that was just opened has to be laid out.
        QtWidgets.QApplication.processEvents()
    assert button.enabled
    assert button.visible
    inside = pythonqt.unwrap(button)
    while inside := inside.parentWidget():
        assert not inside.property("collapsed"), "a collapsed section hides the button"
    QtTest.QTest.mouseClick(pythonqt.unwrap(button), QtCore.Qt.MouseButton.LeftButton, pos=QtCore.QPoint(8, 8))


def wait_until(condition):
    """Keep the event loop running. The limit only stops a hang."""
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        assert not pythonqt.slot_errors
        QtWidgets.QApplication.processEvents()
        time.sleep(0.02)
