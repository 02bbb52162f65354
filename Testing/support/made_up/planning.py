from temporalbone.anatomy.slices import slice_of
from temporalbone.imaging.sections import NORMALS, Section
from temporalbone.structures import DURA

from .operation import FossaPlan


def plan_of(ear, assessment, chosen_entry_mm):
    surface_mm = ear.outlines[DURA].surface_mm
    return FossaPlan(ear.lps_mm(surface_mm[surface_mm[:, 2].argmax()]))


def pictures_of(ear, plan):
    yield "the top", ("Its top", slice_of(ear, Section.across(NORMALS["coronal"], plan.top_lps_mm, 30)))
