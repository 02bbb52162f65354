import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "segmenter" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def shared():
    """The reference data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the reference data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def sample():
    """A left ear simulated from the atlas."""
    from temporalbone.simulation.sample_scan import sample_scan

    return sample_scan("left")


@pytest.fixture(scope="session")
def sample_file(sample, tmp_path_factory):
    from temporalbone.imaging.itk import write_volume

    path = tmp_path_factory.mktemp("sample") / "Jane Doe 1957.nrrd"
    write_volume(sample, path)
    return path


@pytest.fixture(scope="session")
def segmenter():
    from temporalbone.options import Options
    from temporalbone.pipeline import Segmenter

    return Segmenter(Options(device="cpu"))


@pytest.fixture(scope="session")
def segmented(segmenter, sample):
    """What today's model makes of the sample."""
    from temporalbone.scans.scan import Scan

    return segmenter.segment(Scan(sample))


@pytest.fixture(scope="session")
def planned_ear(sample):
    """The sample's ear with all thirteen structures, from stored labels, so that no network has to run."""
    from support.ears import stored_sample_ear

    return stored_sample_ear(sample)


@pytest.fixture(scope="session")
def plain_ear(planned_ear):
    from support.ears import with_eight_structures

    return with_eight_structures(planned_ear)


@pytest.fixture(scope="session")
def result(plain_ear):
    from support.ears import result_of

    return result_of(plain_ear)


@pytest.fixture(scope="session")
def planned_result(planned_ear):
    from support.ears import result_of

    return result_of(planned_ear, plan=True)


@pytest.fixture(scope="session")
def other_scan(shared):
    """A left ear that had no part in the atlas or the model, from another simulator."""
    from temporalbone.imaging.itk import read_volume

    return read_volume(shared / "test-ear" / "hrct.nrrd")


@pytest.fixture(scope="session")
def other_truth(shared):
    from temporalbone.imaging.itk import read_volume

    return read_volume(shared / "test-ear" / "truth.nrrd")


@pytest.fixture
def stored(tmp_path):
    """A copy of what the first release stored."""
    return shutil.copytree(Path(__file__).parent / "Stored" / "format-1", tmp_path / "stored")


@pytest.fixture
def batch(result, tmp_path, monkeypatch):
    from support.results import KnownBatch

    return KnownBatch(result, tmp_path / "out", monkeypatch)


@pytest.fixture
def stored_later(stored):
    """A copy of what later releases stored. Its scene finds its scan in `stored`."""
    stored.with_name("format-1").symlink_to(stored)
    return shutil.copytree(Path(__file__).parent / "Stored" / "format-2", stored.with_name("format-2"))
