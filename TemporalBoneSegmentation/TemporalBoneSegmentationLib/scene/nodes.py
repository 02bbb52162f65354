"""Find, add and remove the scene's nodes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import slicer

_PASSING = "TemporalBone.Passing"


def nodes_of(class_name: str) -> list[Any]:
    return list(slicer.util.getNodesByClass(class_name))


def remove_with_displays(node: Any) -> None:
    count = node.GetNumberOfDisplayNodes() if node.IsA("vtkMRMLDisplayableNode") else 0
    for each in filter(None, [*(node.GetNthDisplayNode(n) for n in range(count)), node]):
        slicer.mrmlScene.RemoveNode(each)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """If the block fails, remove the nodes that it added."""
    before = {node.GetID() for node in nodes_of("vtkMRMLNode")}
    try:
        yield
    except BaseException:
        for node in nodes_of("vtkMRMLNode"):
            if node.GetID() not in before and slicer.mrmlScene.IsNodePresent(node):
                slicer.mrmlScene.RemoveNode(node)
        raise


def new_passing_node(class_name: str, name: str) -> Any:
    """A node that is drawn afresh when it is wanted. No list offers it, and no scene stores it."""
    node = getattr(slicer, class_name)()
    node.SetName(name)
    node.SetAttribute(_PASSING, "1")
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    slicer.mrmlScene.AddNode(node)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetSaveWithScene(False)
    return node


def passing_nodes() -> list[Any]:
    return [node for node in nodes_of("vtkMRMLDisplayableNode") if node.GetAttribute(_PASSING)]


def without_rendering() -> AbstractContextManager[None]:
    """Within it, the views are not drawn again for each change."""
    return slicer.util.RenderBlocker() if slicer.app.layoutManager() else nullcontext()


def keep_near_the_slice(markups_display: Any) -> None:
    """Slicer draws a line on every slice within 10 mm, which in an ear puts it on the wrong structures."""
    markups_display.SetLineColorFadingStart(0.5)
    markups_display.SetLineColorFadingEnd(1.0)


def is_there(node: Any) -> bool:
    return node is not None and bool(slicer.mrmlScene.IsNodePresent(node))
