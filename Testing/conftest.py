import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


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
    from temporalbone.itk import write_volume

    path = tmp_path_factory.mktemp("sample") / "Jane Doe 1957.nrrd"
    write_volume(sample, path)
    return path


@pytest.fixture(scope="session")
def segmenter():
    from temporalbone.options import Options
    from temporalbone.pipeline import Segmenter

    return Segmenter(Options(device="cpu"))


@pytest.fixture(scope="session")
def result(segmenter, sample):
    from temporalbone.scans.scan import Scan

    return segmenter.segment(Scan(sample))
