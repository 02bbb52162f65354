from contextlib import nullcontext

import pytest
import torch

from support.volumes import least_dice
from temporalbone.errors import UserError
from temporalbone.network.devices import CPU, choose_device, in_batches
from temporalbone.network.fallback import GpuOrCpu
from temporalbone.network.spec import Windows
from temporalbone.options import Options
from temporalbone.pipeline import Segmenter
from temporalbone.scans.scan import Scan

CUDA = torch.device("cuda")


@pytest.mark.parametrize(("free_bytes", "fits", "tried"), [(8e9, 2, [8, 4, 2]), (1e6, 1, [1]), (2e9, 0, [2, 1, "CPU"])])
def test_a_full_card_gets_smaller_batches_and_then_the_cpu(monkeypatch, free_bytes, fits, tried):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (int(free_bytes), 0))
    monkeypatch.setattr(torch, "autocast", lambda *a, **k: nullcontext())
    devices, seen = GpuOrCpu(CUDA), []

    def run(batch):
        seen.append("CPU" if devices.device == CPU else batch)
        if devices.device == CUDA and batch > fits:
            raise torch.cuda.OutOfMemoryError
        return "labels"

    assert devices.run(lambda device: in_batches(run, Windows(144, 0), device)) == "labels"
    assert seen == tried
    assert ["too little free memory" in note for note in devices.notes] == [True] * (fits == 0)


def test_a_card_that_torch_cannot_use_gives_the_cpus_result_and_a_note(sample, segmented, monkeypatch):
    segmenter = Segmenter(Options(device="cpu"))
    segmenter.devices.device, move = CUDA, torch.Tensor.to

    def to(tensor, *arguments, **options):
        if any(isinstance(argument, torch.device) and argument == CUDA for argument in arguments):
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return move(tensor, *arguments, **options)

    monkeypatch.setattr(torch.Tensor, "to", to)
    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: to(None, CUDA))
    found = segmenter.segment(Scan(sample))
    assert least_dice(found.ears["left"].labels, segmented.ears["left"].labels) == 1
    assert "not supported by the installed PyTorch" in found.notes[-1]


def test_a_fault_on_the_cpu_is_not_hidden_and_an_absent_device_is_named(monkeypatch):
    with pytest.raises(RuntimeError):
        GpuOrCpu(CPU).run(lambda device: torch.zeros(2) @ torch.zeros(3))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match="no 'cuda' device"):
        choose_device("cuda")


@pytest.mark.parametrize(("has_3d_grid_sample", "chosen"), [(True, "mps"), (False, "cpu")])
def test_apples_gpu_is_chosen_only_if_torch_can_resample_volumes_on_it(monkeypatch, has_3d_grid_sample, chosen):
    def lacking(*arguments):
        raise NotImplementedError("The operator 'aten::grid_sampler_3d' is not currently implemented for MPS")

    zeros = torch.zeros
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch, "zeros", lambda shape, device: zeros(shape))
    if not has_3d_grid_sample:
        monkeypatch.setattr(torch.nn.functional, "grid_sample", lacking)
    assert choose_device().type == chosen


def test_no_two_threads_share_apples_gpu_even_after_it_was_given_up(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    apple = GpuOrCpu(torch.device("mps"))
    apple.device = CPU
    assert apple.most_threads == 1
    assert GpuOrCpu(CUDA).most_threads == 8


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_gives_the_cpus_labels(sample, segmented):
    found = Segmenter(Options(device="cuda")).segment(Scan(sample))
    assert found.notes == segmented.notes
    assert least_dice(found.ears["left"].labels, segmented.ears["left"].labels) > 0.98
