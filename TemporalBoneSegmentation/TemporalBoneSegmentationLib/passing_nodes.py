"""Nodes that are drawn afresh when they are wanted. No list offers them, and no scene stores them."""

from typing import Any

import slicer


def new_passing_node(class_name: str, name: str) -> Any:
    node = getattr(slicer, class_name)()
    node.SetName(name)
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    slicer.mrmlScene.AddNode(node)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetSaveWithScene(False)
    return node


def is_there(node: Any) -> bool:
    return node is not None and bool(slicer.mrmlScene.IsNodePresent(node))
