import numpy as np
import pytest
import torch
from scipy import ndimage

from temporalbone.network.architecture import Architecture
from temporalbone.network.devices import CPU, for_inference
from temporalbone.network.pwd3dnet import PReLU, PWD3DNet
from temporalbone.network.upsampling import enlarge


def test_the_default_is_the_papers_network():
    network = PWD3DNet(Architecture())
    assert [len(stack.units) for stack in network.stacks] == [4, 4, 4]
    assert network.classifier.kernel_size == (1, 1, 1)
    assert {PReLU, torch.nn.Dropout3d, torch.nn.BatchNorm3d} <= {type(m) for m in network.modules()}
    assert network(torch.randn(2, 1, 16, 24, 32)).shape == (2, 9, 16, 24, 32)


@pytest.mark.parametrize(("kind", "order"), [("linear", 1), ("bspline", 3)])
@pytest.mark.parametrize("factor", [2, 4])
def test_enlarging_agrees_with_scipy(kind, order, factor):
    values = torch.randn(2, 3, 4, 5, 6, generator=torch.Generator().manual_seed(0))
    where = np.indices(np.multiply((4, 5, 6), factor)) / factor + 3
    wanted = ndimage.map_coordinates(np.pad(values[1, 2], 3, "edge"), where, order=order, prefilter=False)
    np.testing.assert_allclose(enlarge(values, factor, kind)[1, 2], wanted, atol=1e-5)


def test_the_tuned_copy_computes_the_same_and_heeds_the_atlas(segmenter):
    torch.manual_seed(0)
    network, image, atlas = segmenter.model.networks["fine"], torch.randn(1, 1, 16, 24, 32), torch.rand(1, 9, 8, 12, 16)
    with torch.no_grad():
        torch.testing.assert_close(
            for_inference(network, CPU)(image, atlas), network(image, atlas), atol=2e-3, rtol=1e-3
        )
        box = (slice(7, 10), slice(0, 13), slice(11, 32))
        torch.testing.assert_close(network(image, atlas, box), network(image, atlas)[(..., *box)], atol=2e-3, rtol=1e-3)
        assert (network(image, atlas) - network(image, atlas * 0)).abs().max() > 1


def test_the_quick_prelu_has_torchs_gradients():
    values, weights = torch.randn(2, 2, 5, 4, 3, 6, generator=torch.Generator().manual_seed(0))
    found = []
    for activation in (PReLU(init=-0.3), torch.nn.PReLU(init=-0.3)):
        inputs = values.clone().requires_grad_()
        (activation(inputs) * weights).sum().backward()
        found.append((inputs.grad, activation.weight.grad))
    torch.testing.assert_close(*found)
