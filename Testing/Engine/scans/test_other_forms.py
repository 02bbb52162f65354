"""Image files in their rarer forms, and refusals that name their cause."""

import subprocess
import sys

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from support.command import ENVIRONMENT, assert_refused, temporalbone
from support.volumes import assert_same_volume, ramp
from temporalbone.errors import NoEarError, UserError, explain
from temporalbone.imaging.geometry import RAS_TO_LPS, Volume, affine
from temporalbone.imaging.itk import to_itk
from temporalbone.results.locking import writing_to
from temporalbone.scans.reading import read_scan
from temporalbone.scans.scan import Scan

VOLUME = ramp(affine(np.diag([0.8, 0.6, 0.5])[::-1], (5, -7, 100)), (12, 20, 23))
TO_RAS = RAS_TO_LPS @ VOLUME.index_to_mm @ affine(np.eye(3)[::-1])


def nrrd_in(units, each_mm, path):
    sitk.WriteImage(to_itk(VOLUME.moved(affine(np.eye(3) / each_mm))), path)
    path.write_bytes(path.read_bytes().replace(b"kinds:", f"space units: {units}\nkinds:".encode(), 1))
    return path


@pytest.mark.parametrize(("unit", "each_mm"), [("um", 1e-3), ("microns", 1e-3), ("µm", 1e-3), ("cm", 10), ("mm", 1)])
def test_nrrd_in_other_units(tmp_path, unit, each_mm):
    assert_same_volume(read_scan(nrrd_in(f'"{unit}" ' * 3, each_mm, tmp_path / "a.nrrd")).volume, VOLUME)


@pytest.mark.parametrize("ending", ["", ".gz"])
def test_nifti_as_two_files_by_either(tmp_path, ending):
    nibabel.save(nibabel.Nifti1Pair(VOLUME.array.T, TO_RAS), tmp_path / f"a.img{ending}")
    for name in ("a.hdr", "a.img"):
        assert_same_volume(read_scan(tmp_path / (name + ending)).volume, VOLUME)


def test_each_refusal_names_its_cause_and_no_library_speaks(tmp_path, capfd):
    nibabel.save(nibabel.AnalyzeImage(VOLUME.array.T, TO_RAS), tmp_path / "analyze.img")
    nibabel.save(nibabel.Nifti1Pair(VOLUME.array.T, TO_RAS), tmp_path / "alone.img")
    (tmp_path / "alone.img").unlink()
    for suffix in ("nhdr", "mhd"):
        sitk.WriteImage(to_itk(VOLUME), tmp_path / f"alone.{suffix}")
        (tmp_path / "alone.raw").replace(tmp_path / "data.raw")
    image = nibabel.Nifti1Image(VOLUME.array.T, None)
    image.header.set_qform(TO_RAS, 1)
    image.header.set_sform(TO_RAS / [0.5, 0.6, 0.8, 1], 1)
    nibabel.save(image, tmp_path / "sizes.nii")
    nrrd_in('"inch" "inch" "inch"', 25.4, tmp_path / "inches.nrrd")
    (tmp_path / "stack").mkdir()
    for name in ("a.mrb", "a.mrml", "a.7z", "stack/0.tif", "stack/1.TIFF", "stack/preview.png"):
        (tmp_path / name).write_bytes(b"PK" * 99)
    causes = {
        "analyze.hdr": "Analyze .* save it as NRRD",
        **dict.fromkeys(("alone.hdr", "alone.nhdr", "alone.mhd"), "data file is missing"),
        "data.raw": "without its header",
        "sizes.nii": "disagree on the voxel size",
        "inches.nrrd": "units are unknown",
        **dict.fromkeys(("a.mrb", "a.mrml"), "Slicer scene"),
        **dict.fromkeys(("stack", "stack/0.tif"), "TIFF stack .* save it as NRRD"),
        "a.7z": "only zip",
        ".": "Name that file",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            read_scan(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("voxel_mm", "cause"), [(1, "may have been lost"), (0.14, "truly 0.14 x 0.14 x 0.14 mm")])
def test_when_no_ear_is_found_the_voxel_size_is_named(segmenter, sample, voxel_mm, cause):
    with pytest.raises(NoEarError, match=cause):
        segmenter.segment(Scan(Volume(sample.array, affine(np.eye(3)[::-1] * voxel_mm))))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
@pytest.mark.parametrize("suffix", ["nrrd", "mha", "nii"])
def test_too_little_memory_is_not_called_damage(tmp_path, suffix):
    sitk.WriteImage(sitk.Image([600] * 3, sitk.sitkInt16), path := tmp_path / f"large.{suffix}")
    script = f"""
import resource, pathlib, nibabel, psutil
from temporalbone.errors import explain
from temporalbone.scans.reading import read_scan
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2 * 10**8, -1))
try:
    read_scan(pathlib.Path({str(path)!r}))
except Exception as error:
    print(explain(error))
"""
    done = subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True, text=True)
    path.unlink()
    assert ("not enough free memory" in done.stdout, done.stderr) == (True, "")
    assert "not enough free memory" in explain(OSError(12, "Cannot allocate memory"))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["segment", "batch"])
def test_a_second_run_into_one_folder_is_refused_and_disturbs_nothing(sample_file, tmp_path, command):
    with writing_to(tmp_path):
        (unfinished := tmp_path / ".report.json.1.part").touch()
        assert_refused(temporalbone(command, sample_file, "-o", tmp_path, "--overwrite"), "Another run is writing")
    assert list(tmp_path.iterdir()) == [unfinished]
