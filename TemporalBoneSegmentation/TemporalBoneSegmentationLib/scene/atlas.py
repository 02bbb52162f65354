"""The atlas, laid over a scan as it was registered. It is never saved."""

from temporalbone.atlas.shipped import TEMPLATE
from temporalbone.imaging.geometry import RAS_TO_LPS

from .ear_nodes import EarNode
from .nodes import nodes_of, remove_with_displays
from .volumes import add_volume

_ATLAS = "TemporalBone.Atlas"


def show_atlas(ear: EarNode | None) -> None:
    """Lay the atlas over the scan in the slice views, as it was registered. None takes it away."""
    from temporalbone.imaging.itk import read_volume

    for node in nodes_of("vtkMRMLScalarVolumeNode"):
        if node.GetAttribute(_ATLAS):
            remove_with_displays(node)
    if ear is None:
        return
    template = read_volume(ear.atlas_folder / TEMPLATE)
    node = add_volume(template.moved(RAS_TO_LPS @ ear.atlas_to_world), "Atlas")
    node.SetAttribute(_ATLAS, ear.side)
    display = node.GetDisplayNode()
    for temporary in (node, display):
        temporary.SetSaveWithScene(False)
    node.SetHideFromEditors(True)
    display.SetAutoWindowLevel(False)
    display.SetWindowLevelMinMax(0, 2000)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeCyan")
    for composite in nodes_of("vtkMRMLSliceCompositeNode"):
        composite.SetForegroundVolumeID(node.GetID())
        composite.SetForegroundOpacity(0.4)
