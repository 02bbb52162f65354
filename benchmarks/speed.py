"""Time and memory, in units of one plain window that is timed in the same run.

usage: python benchmarks/speed.py HEAD_CT [PART ...]     parts: segment plan large window loop gpu
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from temporalbone.imaging.geometry import Volume, affine
from temporalbone.models.loading import load_model
from temporalbone.models.nikan2021.conversion import ARCHITECTURE, SPEC
from temporalbone.network.devices import CPU, for_inference, in_batches
from temporalbone.network.pwd3dnet import PWD3DNet
from temporalbone.network.spec import Windows
from temporalbone.network.windows import blended, stitched

WINDOW_GFLOP = 66.8


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def plain_window() -> None:
    """The released network's convolutions on 144³ voxels, in eager float32, with no batch norm or enlargement."""

    def unit(values: torch.Tensor, channels: int, stride: int = 1, kernel: int = 3) -> torch.Tensor:
        weight = torch.full((channels, values.shape[1], *[kernel] * 3), 0.002)
        return torch.nn.functional.conv3d(values, weight, None, stride, kernel // 2).relu()

    values = unit(torch.rand(1, 1, 144, 144, 144), 25, 2, 5)
    for depth, level in enumerate(ARCHITECTURE.levels):
        values = unit(values, level.channels, 2) if depth else values
        for _ in range(level.units):
            values = torch.cat([values, unit(values, level.growth)], 1)
        unit(values, level.skip)
    unit(torch.ones(1, 61, 72, 72, 72), 10)


def process(*arguments: object) -> tuple[float, float, str]:
    """The seconds, peak GB and output of a Python process. A small parent starts it, whose memory it would inherit."""
    parent = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.check_call(sys.argv[1:]); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)"
    )
    *output, last = subprocess.check_output(
        [sys.executable, "-c", parent, sys.executable, *map(str, arguments)], text=True
    ).splitlines()
    return float(last.split()[0]), float(last.split()[1]), "\n".join(output)


def segmenting(scan: Path, *options: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            process("-m", "temporalbone", "segment", scan, "-o", folder, "--overwrite", "--device", "cpu", *options)
            for _ in range(3)
        ]
    return float(np.median([run[0] for run in runs])), max(run[1] for run in runs)


def large(scan: Path, small_s: float) -> None:
    import SimpleITK as sitk

    from temporalbone.imaging.itk import read_volume, to_itk

    volume = read_volume(scan)
    index = [(np.arange(round(n * 10 ** (1 / 3))) + 0.5) / 10 ** (1 / 3) for n in volume.grid.shape]
    array = volume.array[
        np.ix_(*(np.minimum(i.astype(int), n - 1) for i, n in zip(index, volume.grid.shape, strict=True)))
    ]
    with tempfile.TemporaryDirectory() as folder:
        finer = Volume(array, volume.index_to_mm @ affine(np.eye(3) / 10 ** (1 / 3), 0.5 / 10 ** (1 / 3) - 0.5))
        sitk.WriteImage(to_itk(finer), path := str(Path(folder, "large.nrrd")), True, 1)
        took, peak = segmenting(Path(path))
    above = peak - array.nbytes / 2**30
    print(f"ten times the voxels: {took:.1f} s, {took / small_s:.2f} times as long, {above:.2f} GB above the scan")


def one_loop(name: str) -> None:
    """Either window loop, over the same 27 windows of the same network."""
    from monai.inferers import sliding_window_inference

    network, image = for_inference(PWD3DNet(ARCHITECTURE), CPU), torch.rand(192, 192, 192)
    network(torch.rand(1, 1, 80, 80, 80))
    start = time.perf_counter()
    if name == "ours":
        blended(network, image, image.new_empty((0, *image.shape)), Windows(80, 12))
    else:
        with torch.inference_mode():
            sliding_window_inference(image[None, None], [80] * 3, 1, lambda x: network(x).softmax(1), 0.3, "gaussian")
    print(time.perf_counter() - start)


def gpu() -> None:
    """From prepared arrays, warm. The figures do not depend on the values, so these are noise."""

    cuda, model = torch.device("cuda"), load_model()
    passes = [
        (
            for_inference(model.networks[network_pass.name], cuda),
            torch.rand(network_pass.grid.shape, device=cuda),
            network_pass,
        )
        for network_pass in model.spec.passes
    ]

    def both_ears() -> None:
        for network, image, network_pass in passes * 2:
            prior = torch.rand(len(network_pass.atlas_labels), *(n // 2 for n in image.shape), device=cuda)
            in_batches(partial(blended, network, image, prior, network_pass.windows), network_pass.windows, cuda)

    print(f"{torch.cuda.get_device_name()}: both ears in {seconds(both_ears):.2f} s")
    network, windows = for_inference(PWD3DNet(ARCHITECTURE), cuda), SPEC.passes[0].windows
    loop = partial(stitched, network, torch.rand(641, 594, 705, device=cuda), windows, lambda x: x.argmax(0).byte())
    print(f"the paper's volume: {seconds(lambda: in_batches(loop, windows, cuda), 1):.2f} s")


def main(scan: str, *parts: str) -> None:
    parts = parts or ("segment", "plan", "large", "window", "loop", *(["gpu"] if torch.cuda.is_available() else []))
    plain, matrix = seconds(plain_window), torch.rand(3000, 3000)
    peak = 2 * 3000**3 / 1e9 / seconds(lambda: matrix @ matrix)
    print(f"{torch.get_num_threads()} threads: matrix product {peak:.0f} GFLOP/s, plain window {plain:.2f} s")
    if {"segment", "large"} & set(parts):
        took, gigabytes = segmenting(Path(scan))
        print(f"segment: {took:.1f} s, {took / plain:.1f} plain windows, {gigabytes:.2f} GB")
        if "large" in parts:
            large(Path(scan), took)
    if "plan" in parts:
        took, gigabytes = segmenting(Path(scan), "--plan")
        print(f"segment --plan: {took:.1f} s, {took / plain:.1f} plain windows, {gigabytes:.2f} GB")
    if "window" in parts:
        network, image = for_inference(PWD3DNet(ARCHITECTURE), CPU), torch.rand(1, 1, 144, 144, 144)
        with torch.inference_mode():
            kept, whole = (seconds(partial(network, image, None, box)) for box in ((slice(36, 108),) * 3, None))
        print(f"tuned window: {kept:.2f} s for what is kept, {plain / kept:.1f} times as fast as plain")
        print(f"  with its border: {whole:.2f} s, {plain / whole:.1f} times, {WINDOW_GFLOP / whole / peak:.0%} of peak")
    if "loop" in parts:
        for name in ("ours", "monai"):
            _, gigabytes, took_s = process(__file__, "--loop", name)
            print(f"window loop, {name}: {float(took_s):.2f} s, {gigabytes:.2f} GB")
    if "gpu" in parts:
        gpu()


if __name__ == "__main__":
    one_loop(sys.argv[2]) if sys.argv[1] == "--loop" else main(*sys.argv[1:])
