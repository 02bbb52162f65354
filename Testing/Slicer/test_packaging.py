import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.command import ROOT

# What the module's CMake needs from Slicer's, as its documentation describes it.
FAKE_SLICER = """
set(Slicer_USE_FILE "${CMAKE_CURRENT_LIST_DIR}/empty.cmake")
set(Slicer_EXTENSION_GENERATE_CONFIG "${Slicer_USE_FILE}")
set(Slicer_EXTENSION_CPACK "${Slicer_USE_FILE}")
set(Slicer_QTSCRIPTEDMODULES_LIB_DIR lib/qt-scripted-modules)
set(Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR ./lib/qt-scripted-modules)
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY WITH_GENERIC_TESTS NAME "SCRIPTS;RESOURCES" ${ARGN})
  foreach(path ${MY_SCRIPTS} ${MY_RESOURCES})
    get_filename_component(folder ${path} DIRECTORY)
    install(FILES ${path} DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}/${folder})
  endforeach()
endfunction()
"""
START_UP = """
import sys, types, unittest
from pathlib import Path
from support.host import application, pythonqt
application.start(Path(sys.argv[1]))
import slicer, TemporalBoneSegmentation as module
assert Path(module.__file__).parent.name == "qt-scripted-modules"
parent = types.SimpleNamespace()
module.TemporalBoneSegmentation(parent)
slicer.app.emit("startupCompleted()")
application.close_panel(application.open_panel(module.TemporalBoneSegmentationWidget))
assert not parent.icon.pixmap(16, 16).isNull() and not pythonqt.slot_errors
assert not {"torch", "skimage", "safetensors", "nibabel", "platformdirs", "typer"} & set(sys.modules)
module.TemporalBoneSegmentationTest().runTest()
assert "torch" not in sys.modules
"""


@pytest.mark.slow
def test_the_tree_that_cmake_installs_loads_without_torch_and_passes_its_self_test(tmp_path):
    (tmp_path / "SlicerConfig.cmake").write_text(FAKE_SLICER)
    (tmp_path / "empty.cmake").touch()
    cmake = [sys.executable, "-m", "cmake"]
    no_compiler = [f"-DCMAKE_{x}_COMPILER{y}" for x in ("C", "CXX") for y in ("=/bin/true", "_FORCED=1")]
    subprocess.run(
        [
            *cmake,
            "-S",
            ROOT,
            "-B",
            tmp_path / "build",
            f"-DSlicer_DIR={tmp_path}",
            "-DCMAKE_MAKE_PROGRAM=/bin/true",
            *no_compiler,
        ],
        check=True,
    )
    subprocess.run([*cmake, "--install", tmp_path / "build", "--prefix", tmp_path / "installed"], check=True)
    modules = tmp_path / "installed" / "lib" / "qt-scripted-modules"
    assert [path.name for path in modules.glob("*.py")] == ["TemporalBoneSegmentation.py"]
    assert (modules / "Resources" / "Icons" / "TemporalBoneSegmentation.png").is_file()
    (tmp_path / "home").mkdir()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(modules), str(ROOT / "Testing")])}
    done = subprocess.run(
        [sys.executable, "-c", START_UP, tmp_path / "home"],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "All eight structures were drawn" in done.stdout


def test_the_catalog_entry_agrees_with_cmake():
    entry, text = (
        json.loads((ROOT / "TemporalBoneSegmentation.json").read_text()),
        (ROOT / "CMakeLists.txt").read_text(),
    )
    assert entry["build_dependencies"] == re.search(r'EXTENSION_DEPENDS "(.*)"', text)[1].split()
    assert f'"{entry["scm_url"].removesuffix(".git")}"' in text
    pictures = re.findall(r"https://\S+/raw/main/(\S+png)", text)
    assert not re.search(r"set\(EXTENSION_.*\$\{", text)
    assert pictures
    assert all(Path(ROOT, path).is_file() for path in pictures)
