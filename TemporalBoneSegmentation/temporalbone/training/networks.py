"""The networks that training starts from: new ones, and trained ones that are given other classes."""

import torch

from ..network.pwd3dnet import PWD3DNet
from ..network.spec import Pass

_BACKGROUND_LOGIT = 4.0  # A class starts this far behind the background, which is nearly always right.


def untrained(network_pass: Pass) -> PWD3DNet:
    network = PWD3DNet(network_pass.architecture)
    with torch.no_grad():
        network.classifier.bias[0] = _BACKGROUND_LOGIT  # type: ignore[index]
    return network


def carried_over(trained: PWD3DNet, source: Pass, target: Pass) -> PWD3DNet:
    """The same network with the target's classes and atlas channels. A new class starts as a faint background."""
    state = dict(trained.state_dict())
    classes = [source.labels.index(label) + 1 if label in source.labels else 0 for label in (0, *target.labels)]
    is_new = torch.tensor([False, *(label not in source.labels for label in target.labels)])
    state["classifier.weight"] = state["classifier.weight"][classes]
    state["classifier.bias"] = state["classifier.bias"][classes] - _BACKGROUND_LOGIT * is_new
    for key in ("detail.weight", "detail.bias"):
        state[key] = state[key].unflatten(0, (8, -1))[:, classes].flatten(0, 1)
    channels = dict(zip(source.atlas_labels, state["atlas.weight"].T, strict=True))
    unused = torch.zeros(len(state["atlas.weight"]))
    state["atlas.weight"] = torch.stack([channels.get(label, unused) for label in target.atlas_labels], 1)
    network = PWD3DNet(target.architecture)
    network.load_state_dict(state)
    return network
