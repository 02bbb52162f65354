"""Questions about a closed mesh, answered by VTK."""

import numpy as np
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance


def outside_mm(mesh, points):
    """How far each point lies outside the mesh. It is negative inside."""
    skin, holder, cells = vtkPolyData(), vtkPoints(), vtkCellArray()
    holder.SetData(numpy_support.numpy_to_vtk(np.array(mesh.vertices), deep=True))
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(mesh.faces.astype(np.int64).ravel(), deep=True))
    skin.SetPoints(holder)
    skin.SetPolys(cells)
    distance, found = vtkImplicitPolyDataDistance(), vtkDoubleArray()
    distance.SetInput(skin)
    distance.FunctionValue(numpy_support.numpy_to_vtk(np.array(points, float, order="C"), deep=True), found)
    return numpy_support.vtk_to_numpy(found).copy()
