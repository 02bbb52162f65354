import numpy as np
import pytest
import torch

from temporalbone.training.loss import rare_class_loss, segmentation_loss


def test_it_is_the_papers_squared_dice():
    torch.manual_seed(0)
    logits, truth = torch.randn(2, 3, 40, 40, 40), torch.randint(3, (2, 40, 40, 40))
    p, g = logits.softmax(1).numpy(), np.stack([truth == n for n in range(3)], 1)
    wanted = 1 - np.mean([2 * (p[:, n] * g[:, n]).sum() / ((p[:, n] ** 2).sum() + g[:, n].sum()) for n in range(3)])
    assert segmentation_loss(logits, truth, torch.ones(2, 3, dtype=bool))[0] == pytest.approx(wanted, abs=1e-3)


def test_drawing_a_structure_that_is_not_labelled_costs_nothing():
    truth = torch.tensor([[0] * 50 + [1] * 50])

    def loss(drawn, known):
        logits = 30.0 * torch.nn.functional.one_hot(torch.tensor([drawn]), 3).transpose(1, 2)
        return float(segmentation_loss(logits, truth, torch.tensor([known]), 1.0)[0])

    assert loss([2] * 50 + [1] * 50, [True, True, False]) == pytest.approx(0, abs=1e-4)
    assert loss([2] * 50 + [1] * 50, [True, True, True]) > 1
    assert loss([0] * 50 + [2] * 50, [True, True, False]) > 1


def test_a_small_rare_class_pulls_harder_on_each_of_its_voxels_than_a_large_one():
    truth = torch.tensor([[1] * 20 + [2] * 2000 + [3] * 20 + [0] * 100], dtype=torch.uint8)
    logits = torch.zeros((1, 4, truth.shape[1]), requires_grad=True)
    rare_class_loss(logits, truth, torch.tensor([[True, True, True, False]]), (1, 2, 3)).backward()
    pulls = logits.grad.abs().sum(1)[0]
    assert pulls[0] > 10 * pulls[20] > 0
    assert not pulls[2020:].any()
