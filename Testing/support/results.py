"""Edit result folders as another program would, and make batches without waiting for the network."""

import csv
from dataclasses import replace

import numpy as np

from support.ears import with_record
from temporalbone.batch import job as job_module
from temporalbone.batch.job import Job
from temporalbone.batch.running import run_batch
from temporalbone.imaging.itk import read_volume, write_volume
from temporalbone.options import Options
from temporalbone.results.seg_nrrd import write_segmentation
from temporalbone.scans.reading import read_scan
from temporalbone.structures import STRUCTURES


def erase(path, structure, share=0.5):
    """The first share of a structure's voxels, which in the sample are its lowest."""
    labels = read_volume(path)
    voxels = np.argwhere(labels.array == structure.label)
    labels.array[tuple(voxels[: round(share * len(voxels))].T)] = 0
    write_segmentation(path, labels, "left", [each for each in STRUCTURES if each.label <= max(8, labels.array.max())])


def write_variant(sample, path, number):
    """The sample, with a corner voxel that makes it another scan."""
    array = sample.array.copy()
    array[0, 0, 0] += number
    path.parent.mkdir(parents=True, exist_ok=True)
    write_volume(sample.having(array), path)
    return path


def rows_of(output):
    with (output / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class KnownBatch:
    """Batches of scans that all show the sample's ear. `segmented` lists the scans that the model was run on."""

    def __init__(self, result, output, monkeypatch):
        self.result, self.output, self.segmented, self.lines = result, output, [], []
        monkeypatch.setattr(job_module, "_segmenter", lambda options, weights: self)

    def run(self, *inputs, model="bundled", **choices):
        self.job = Job(self.output, Options(model=str(model)), **choices)
        run_batch(list(inputs), self.job, lambda cases: map(self.job, cases), lambda line, _: self.lines.append(line))
        return rows_of(self.output)

    def segment(self, scan, landmarks, series):
        result = with_record(self.result, series=read_scan(scan, series).series)
        self.segmented.append(scan)
        return replace(result, options=self.job.options, weights_sha256=self.job.weights_sha256)
