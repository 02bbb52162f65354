import pytest

import temporalbone
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.results.folder import write_result


def test_each_is_there_and_is_the_one_in_its_module():
    assert all(callable(getattr(temporalbone, name)) for name in temporalbone.__all__)
    assert temporalbone.Options is Options
    assert temporalbone.Segmenter is Segmenter
    assert temporalbone.write_result is write_result
    with pytest.raises(AttributeError):
        temporalbone.segmenter  # noqa: B018


@pytest.mark.slow
def test_paths_may_be_text(result, sample_file, tmp_path):
    folder, scan = str(tmp_path / "out"), str(sample_file)
    temporalbone.write_result(result, folder, page=False)
    temporalbone.recheck(folder, scan, label="Course 1")
    assert temporalbone.read_report(folder).label == "Course 1"
    with pytest.raises(temporalbone.UserError, match="not DICOM"):
        temporalbone.export_result(folder, scan, "dicom-seg", str(tmp_path / "export"))
