import gzip

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given

from support.volumes import assert_same_volume, geometries, ramp
from temporalbone.errors import UserError
from temporalbone.imaging.geometry import affine, rotation
from temporalbone.imaging.itk import to_itk
from temporalbone.scans.reading import read_scan

VOLUME = ramp(affine(rotation((20, 5, -30)) * (0.9, 0.5, 0.4), (10, -20, 30)))
FORMATS = ["nrrd", "nhdr", "mha", "mhd", "nii", "nii.gz"]


def written(folder, suffix, image=None, compress=False):
    path = folder / f"scan.{suffix}"
    sitk.WriteImage(to_itk(VOLUME) if image is None else image, str(path), compress)
    return path


def nifti(path, volume, sform=True, qform=None):
    image = nibabel.Nifti1Image(volume.array.T, None)
    to_ras = np.diag([-1, -1, 1, 1]) @ volume.index_to_mm[:, [2, 1, 0, 3]]
    image.set_sform(to_ras if sform else None, int(sform))
    image.set_qform(qform, int(qform is not None))
    nibabel.save(image, path)
    return path


@pytest.mark.parametrize("suffix", ["nrrd", "mha", "nii"])
@given(geometry=geometries)
def test_any_geometry_is_read_true(tmp_path, suffix, geometry):
    scan = read_scan(written(tmp_path, suffix, to_itk(ramp(geometry))))
    assert_same_volume(scan.volume, ramp(geometry), 0.01)
    assert scan.oriented


@pytest.mark.parametrize("suffix", FORMATS)
def test_accents_cjk_and_upper_case_extensions(tmp_path, suffix):
    (tmp_path / "a").mkdir()
    written(tmp_path / "a", suffix)
    folder = (tmp_path / "a").rename(tmp_path / "Müller 側頭骨")
    path = (folder / f"scan.{suffix}").rename(folder / f"é 耳.{suffix.upper()}")
    assert_same_volume(read_scan(path).volume, VOLUME)


def test_a_sheared_header_stays_sheared(tmp_path):
    sheared = VOLUME.moved(affine([[1, 0, 0], [0, 1, 0.3], [0, 0, 1]]))
    assert_same_volume(read_scan(nifti(tmp_path / "tilt.nii.gz", sheared)).volume, sheared)
    assert_same_volume(read_scan(written(tmp_path, "nrrd", to_itk(sheared))).volume, sheared)


def test_nifti_scaling_is_applied(tmp_path):
    path = nifti(tmp_path / "scan.nii", VOLUME)
    data = bytearray(path.read_bytes())
    data[112:120] = np.float32([0.5, -1024]).tobytes()
    path.write_bytes(data)
    np.testing.assert_array_equal(read_scan(path).volume.array, VOLUME.array * 0.5 - 1024)


def test_nifti_that_disagrees_with_itself_on_the_side_is_refused(tmp_path):
    path = nifti(tmp_path / "scan.nii", ramp(affine(np.eye(3)[::-1])), qform=np.diag([-1.0, 1, 1, 1]))
    with pytest.raises(UserError, match="left and right"):
        read_scan(path)


def test_files_that_state_no_orientation_say_so(tmp_path):
    raw = VOLUME.array.tobytes()
    header = "NRRD0004\ntype: short\ndimension: 3\nsizes: 51 47 44\nspacings: 1 1 1\nendian: little\nencoding: raw\n\n"
    (tmp_path / "a.nrrd").write_bytes(header.encode() + raw)
    header = "ObjectType = Image\nNDims = 3\nDimSize = 51 47 44\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    (tmp_path / "a.mha").write_bytes(header.encode() + raw)
    nifti(tmp_path / "a.nii", VOLUME, sform=False)
    assert [read_scan(path).oriented for path in tmp_path.iterdir()] == [False] * 3


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("suffix", ["nrrd", "mha", "nii", "nii.gz"])
@pytest.mark.parametrize("share", [0, 0.001, 0.6])
def test_a_file_cut_short_is_refused_without_its_name(tmp_path, capfd, suffix, compress, share):
    noise = VOLUME.having(np.random.default_rng(0).integers(-1000, 2000, VOLUME.array.shape, np.int16))
    path = written(tmp_path, suffix, to_itk(noise), compress)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UserError, match="damaged") as refusal:
        read_scan(path)
    assert tmp_path.name not in str(refusal.value) + capfd.readouterr().err


@pytest.mark.parametrize("suffix", ["nrrd", "mha", "nii"])
@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (sitk.Image([20, 20], sitk.sitkInt16), "2D"),
        (sitk.Image([20, 20, 1], sitk.sitkInt16), "flat"),
        (sitk.Image([20, 20, 20, 3], sitk.sitkInt16), "4D"),
        (sitk.Image([20, 20, 20], sitk.sitkVectorUInt8, 3), "colour"),
    ],
)
def test_what_is_not_one_grey_volume_is_refused(tmp_path, suffix, image, cause):
    with pytest.raises(UserError, match=cause):
        read_scan(written(tmp_path, suffix, image))


@pytest.mark.parametrize(
    ("sizes", "spacings", "cause"),
    [
        ("2048 2048 1000", "0.1 0.1 0.1", "over the limit"),
        ("100 100 100", "2.1 2.1 1", "too coarse"),
        ("512 512 200", "0.0005 0.0005 0.001", "millimetres"),
        ("1024 1024 1500", "0.2 0.2 0.2", "damaged"),  # Within the limits, so its missing voxels are reached.
    ],
)
def test_limits_are_judged_from_the_header(tmp_path, sizes, spacings, cause):
    header = f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {sizes}\nspacings: {spacings}\nencoding: gzip\n\n"
    (tmp_path / "a.nrrd").write_bytes(header.encode() + gzip.compress(b"1"))
    with pytest.raises(UserError, match=cause):
        read_scan(tmp_path / "a.nrrd")
