"""The product's own results teach only what a person has vouched for."""

import re
from contextlib import closing

import numpy as np
import pytest

from support.results import erase, write_variant
from temporalbone.errors import UserError
from temporalbone.results.rechecking import recheck
from temporalbone.structures import FACIAL_NERVE, INCUS
from temporalbone.training.cases import Case
from temporalbone.training.lab.config import Config
from temporalbone.training.lab.run import train

pytestmark = pytest.mark.slow

QUICK = Config(steps=2, window=24, batch=2)


def test_a_batch_teaches_its_edits_and_marks_and_is_scored_on_a_held_out_case(batch, sample, tmp_path):
    scans = [write_variant(sample, tmp_path / "in" / f"Jane {n}" / "ct.nrrd", n) for n in range(4)]
    raw, *cases = (row["case"] for row in batch.run(*scans))
    with pytest.raises(UserError, match=rf"(?s)nothing to learn.*{raw}.*temporalbone review"):
        next(train(batch.output, tmp_path / "model", QUICK))

    for case in cases:
        erase(batch.output / case / "left.seg.nrrd", FACIAL_NERVE, 0.2)
    recheck(batch.output / cases[0], scans[1], marks={INCUS: True})
    said = []
    with closing(train(batch.output, tmp_path / "model", QUICK, say=said.append)) as updates:
        next(updates)
        prepared = [Case.load(path) for path in (tmp_path / "model" / "training" / "prepared").glob("*-left.npz")]
        list(updates)
    assert sorted(case.known for case in prepared) == [(2,), (2,), (2, 5)]
    assert all(tuple(np.unique(case.labels.array)) == (0, *case.known) for case in prepared)
    used, held_out, passed_over = (re.findall(r"case-\w+", part) for part in re.split("Held out|Passed over", said[0]))
    assert (sorted(used + held_out), len(held_out), passed_over) == (sorted(cases), 1, [raw])
    before, after = map(float, re.search(r"facial nerve: (\S+) before, (\S+) after", said[1]).groups())
    assert (before, after) == (pytest.approx(2 * 0.8 / 1.8, abs=0.005), pytest.approx(before, abs=0.05))
    assert "Jane" not in " ".join(said)


def test_a_case_whose_input_now_holds_another_scan_is_refused(batch, sample, tmp_path):
    (row,) = batch.run(write_variant(sample, tmp_path / "ct.nrrd", 0))
    erase(batch.output / row["case"] / "left.seg.nrrd", FACIAL_NERVE)
    write_variant(sample, tmp_path / "ct.nrrd", 1)
    with pytest.raises(UserError, match="no longer holds the scan"):
        next(train(batch.output, tmp_path / "model", QUICK))
