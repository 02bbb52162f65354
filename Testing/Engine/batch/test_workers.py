import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from support.command import COMMAND, ENVIRONMENT, ROOT, assert_refused, temporalbone
from support.manual import snippets
from support.results import erase, rows_of, write_variant
from temporalbone.batch.cases import identify
from temporalbone.batch.job import Job
from temporalbone.batch.workers import run_on_cluster
from temporalbone.options import Options
from temporalbone.structures import FACIAL_NERVE

pytestmark = pytest.mark.slow


@pytest.fixture
def scans(sample, tmp_path):
    """Two scans with one name."""
    for number, folder in enumerate("ab"):
        write_variant(sample, tmp_path / "in" / folder / "Jane Doe.nrrd", number)
    return tmp_path / "in"


def test_a_batch_passes_a_bad_case_and_resumes(scans, tmp_path):
    (scans / "0 broken.nrrd").write_text("NRRD")
    output = tmp_path / "out"
    done = temporalbone("batch", scans, "-o", output, "--workers", 2)
    assert_refused(done, "1 of 3 cases failed")
    failed, first, second = rows_of(output)
    assert [row["status"] for row in (failed, first, second)] == ["failed", "done", "done"]
    assert "damaged" in failed["reason"]
    assert first["case"] != second["case"]
    assert 100 < float(first["inner_ear_mm3"]) < 300
    assert "Jane" in first["input"]
    assert "Jane" not in done.stdout + done.stderr + " ".join(map(str, output.rglob("*")))

    edited = output / first["case"] / "left.seg.nrrd"
    erase(edited, FACIAL_NERVE)
    saved = edited.read_bytes()
    (scans / "0 broken.nrrd").unlink()
    again = temporalbone("batch", scans, "-o", output)
    assert (again.returncode, edited.read_bytes()) == (0, saved)
    assert "Cases: 2, of which 1 to do" in again.stdout
    assert [row["facial_nerve_status"] for row in rows_of(output)] == ["", "check", "good"]
    assert_refused(temporalbone("batch", scans, "-o", output, "--grid", "scan"), "2 of 2")


def test_a_killed_local_worker_costs_only_its_case(scans, tmp_path):
    batch = subprocess.Popen([*COMMAND, "batch", scans, "-o", tmp_path / "out"], env=ENVIRONMENT)
    workers = []
    while not workers and batch.poll() is None:
        time.sleep(0.2)
        workers = [child for child in psutil.Process(batch.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    workers[0].kill()
    assert batch.wait(300) == 1
    assert [(row["status"], "died" in row["reason"]) for row in rows_of(tmp_path / "out")] == [
        ("failed", True),
        ("done", False),
    ]


def test_a_dask_cluster_outlives_a_worker_killed_midway(scans, tmp_path):
    (tmp_path / "out").mkdir()
    job, cases = Job(tmp_path / "out", Options()), identify(sorted(scans.glob("*/*")), tmp_path / "out", None, {}, {})
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    ) as cluster:
        outcomes, victim = run_on_cluster(job, cases, cluster.scheduler_address), cluster.workers[0].pid
        first = next(outcomes)
        os.kill(victim, signal.SIGKILL)
        outcomes = [first, *outcomes]
        assert cluster.workers[0].pid != victim
    assert [(outcome.failure, list(outcome.report.ears)) for outcome in outcomes] == [("", ["left"])] * 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(case.id for case in cases)


_STAND_INS = """
hostname() { echo 127.0.0.1; }
srun() { exec "$@"; }
"""
_WITHOUT_THE_KEY = """
python - "$scheduler" <<'END'
import os, ssl, sys
for name in [name for name in os.environ if name.startswith("DASK_")]:
    del os.environ[name]
import distributed

class Trusting(distributed.Security):
    def get_connection_args(self, role):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return {"ssl_context": context}

for address, security in ((sys.argv[1].replace("tls:", "tcp:"), None), (sys.argv[1], Trusting())):
    try:
        distributed.Client(address, security=security, timeout=3)
        print("let in")
    except OSError:
        print("kept out")
END
"""


def test_the_manuals_slurm_job_runs_over_tls_and_keeps_out_a_client_without_its_key(scans, tmp_path):
    (script,) = [text for text in snippets(ROOT / "docs" / "batches.md", "") if "#SBATCH" in text]
    (tmp_path / "scans").mkdir()
    (scans / "a").rename(tmp_path / "scans" / "a")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with (tmp_path / "log").open("w") as log:
        job = subprocess.Popen(
            ["bash", "-c", _STAND_INS + script.replace("8786", port) + _WITHOUT_THE_KEY],
            cwd=tmp_path,
            env=ENVIRONMENT | {"PATH": path, "HOME": str(tmp_path)},
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            status = job.wait(600)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
    text = (tmp_path / "log").read_text()
    assert (status, text.count("kept out"), text.count("let in")) == (0, 2, 0), text
    assert [row["status"] for row in rows_of(tmp_path / "out")] == ["done"]
    assert not list(tmp_path.rglob("*.pem"))
