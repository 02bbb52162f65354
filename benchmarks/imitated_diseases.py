"""Diseases that are painted into a simulated healthy ear, in the atlas frame, to measure what is said of them.

`NAMED` imitates those that have a finding of their own, with the shapes and changes that training uses. `UNSEEN` has
shapes, textures and moves that the departure network's training never makes.
"""

import numpy as np
import torch
from scipy import ndimage

from temporalbone.assessment.names import FindingName
from temporalbone.imaging.masks import indices_of
from temporalbone.imaging.tubes import outside_balls_mm, tube
from temporalbone.simulation import fields
from temporalbone.simulation.lesions import kinds, shapes, sites
from temporalbone.simulation.lesions.canvas import Canvas
from temporalbone.structures import (
    DURA,
    EAR_CANAL,
    FACIAL_NERVE,
    INCUS,
    INNER_EAR,
    INTERNAL_AUDITORY_CANAL,
    MALLEUS,
    OSSICLES,
    SIGMOID_SINUS,
    STAPES,
)

_SOFT_HU = 40.0


def _points_mm(canvas: Canvas, mask: torch.Tensor) -> np.ndarray:
    return canvas.points_mm[mask].numpy().astype(float)


def _somewhere_mm(canvas: Canvas, mask: torch.Tensor) -> np.ndarray:
    return canvas.points_mm[*canvas.rng.choice(indices_of(mask.numpy()))].numpy().astype(float)


def _tube(canvas: Canvas, course_mm: list, radius_mm: float) -> torch.Tensor:
    return torch.from_numpy(outside_balls_mm(canvas.grid, tube(course_mm, radius_mm)) < 0)


def attic_mass(canvas: Canvas) -> None:
    canvas.fill(shapes.blob(canvas, canvas.rng.normal((-7, -3, 1), 0.7), canvas.rng.uniform(2.5, 5)), _SOFT_HU)


def wet_cells(canvas: Canvas) -> None:
    behind = canvas.points_mm[..., 1] + 2 * fields.smooth_noise(canvas.grid, 6, canvas.rng) > canvas.rng.uniform(2, 9)
    canvas.fill(behind & ~sites.ear_canal(canvas), _SOFT_HU)


def eroded_incus(canvas: Canvas) -> None:
    """The long process is lost, or the whole incus. Half of these ears hold soft tissue there."""
    incus_mm = _points_mm(canvas, canvas.mask(INCUS))
    tip_mm = incus_mm[np.linalg.norm(incus_mm - _points_mm(canvas, canvas.mask(STAPES)).mean(0), axis=1).argmin()]
    gone = canvas.mask(INCUS) & canvas.within(canvas.rng.choice([2.2, 3.0, 9.0]), tip_mm)
    canvas.hollow(canvas.near(gone, 0.3) & ~canvas.mask(MALLEUS, STAPES) & (gone | canvas.spaces))
    canvas.labels = canvas.labels.masked_fill(gone, 0)
    if canvas.rng.random() < 0.5:
        canvas.fill(shapes.blob(canvas, tip_mm, canvas.rng.uniform(2, 4)), _SOFT_HU)


def eroded_scutum(canvas: Canvas) -> None:
    head_mm = _points_mm(canvas, canvas.mask(MALLEUS, INCUS)).mean(0)
    mass = shapes.blob(canvas, head_mm + np.array([-2.6, 0, -1.0]), canvas.rng.uniform(3, 4.5))
    canvas.replace(mass & ~canvas.near(canvas.mask(*OSSICLES, INNER_EAR, FACIAL_NERVE), 0.4), _SOFT_HU)


def fistula(canvas: Canvas) -> None:
    labyrinth_mm = _points_mm(canvas, canvas.mask(INNER_EAR) & ((canvas.points_mm[..., 2] - 1).abs() < 2))
    radius_mm = canvas.rng.uniform(2.5, 5)
    outermost_mm = labyrinth_mm[labyrinth_mm[:, 0].argmin()]
    canvas.replace(canvas.within(radius_mm, outermost_mm - (radius_mm - canvas.rng.uniform(0.4, 0.9), 0, 0)), _SOFT_HU)


def mastoidectomy(canvas: Canvas) -> None:
    """The ear canal's wall stands in half of them."""
    rng = canvas.rng
    bowl = _tube(canvas, [rng.normal((-12, 7, 0), 0.7), (-33, 9, -3)], rng.uniform(5, 8))
    if rng.random() < 0.5:
        bowl &= ~canvas.near(canvas.mask(EAR_CANAL), 1.5)
    else:
        bowl |= _tube(canvas, [(-11, 1, -3), (-30, 2, -6)], 5)
    bowl &= ~canvas.near(canvas.mask(INNER_EAR, FACIAL_NERVE, SIGMOID_SINUS, DURA, STAPES), 1.5)
    canvas.replace(bowl, _SOFT_HU)
    canvas.hollow(bowl & (canvas.points_mm[..., 0] > rng.choice([-40, -22, -15])))


def atresia(canvas: Canvas) -> None:
    canal = canvas.near(canvas.mask(EAR_CANAL), 1.0) & ~canvas.mask(*OSSICLES)
    canvas.fill(canal, _SOFT_HU)
    plate = canal & (canvas.points_mm[..., 0] > canvas.rng.uniform(-20, -12)) & (canvas.points_mm[..., 0] < -6)
    canvas.ossify(plate, canvas.rng.uniform(1100, 1700), plate)


def otosclerosis(canvas: Canvas) -> None:
    """It lies before the oval window, and in some also round the cochlea."""
    rng = canvas.rng
    focus = shapes.blob(canvas, rng.normal((-0.6, -2.9, -1.4), 0.3), rng.uniform(1.3, 2.2))
    if rng.random() < 0.4:
        focus |= canvas.near(canvas.mask(INNER_EAR), 1.8) & canvas.within(5.5, (3.7, -3.7, -1.1))
    canvas.thin(focus & ~canvas.mask(*OSSICLES), rng.uniform(0.4, 0.65))


def moth_eaten_bone(canvas: Canvas) -> None:
    """A glomus tumour or an infection leaves islands of bone."""
    region = canvas.within(canvas.rng.uniform(3.5, 6), canvas.rng.normal((0, 1, -7), 1.5)) & (canvas.labels == 0)
    canvas.replace(region & (canvas.spaces | (fields.smooth_noise(canvas.grid, 1.0, canvas.rng) > -0.5)), 60)


def ground_glass(canvas: Canvas) -> None:
    """Fibrous dysplasia: even, half-dense bone fills the cells and the attic."""
    region = canvas.within(canvas.rng.uniform(6, 10), canvas.rng.normal(sites.ANTRUM_MM, 2))
    region &= canvas.near(canvas.bone | canvas.spaces, 0.3) & ~canvas.near(canvas.mask(INNER_EAR, FACIAL_NERVE), 1.5)
    canvas.hu = canvas.hu.masked_fill(region & ~canvas.mask(*OSSICLES), canvas.rng.uniform(450, 750))


def exostoses(canvas: Canvas) -> None:
    canal = canvas.mask(EAR_CANAL)
    wall = canal & canvas.near(canvas.bone, 0.5) & ((canvas.points_mm[..., 0] + 13).abs() < 3)
    for _ in range(3):
        canvas.hu = canvas.hu.masked_fill(canal & canvas.within(2.8, _somewhere_mm(canvas, wall)), 1600)


def thick_eardrum(canvas: Canvas) -> None:
    """A graft or granulation: a plate of soft tissue across the middle ear."""
    inside = canvas.near(canvas.mask(EAR_CANAL), canvas.rng.uniform(1.5, 2.5)) & sites.middle_ear(canvas)
    canvas.hu = canvas.hu.masked_fill(inside, canvas.rng.uniform(40, 150))


def hanging_brain(canvas: Canvas) -> None:
    """An encephalocele comes down through the tegmen."""
    tip_mm = canvas.rng.normal((-9, 1, 2.5), 1)
    hernia = _tube(canvas, [tip_mm, tip_mm + np.array([-1, 0, 12])], canvas.rng.uniform(2, 3.5))
    canvas.hu = canvas.hu.masked_fill(hernia & ~canvas.near(canvas.mask(INNER_EAR, *OSSICLES), 1.0), 30)


def dislocated_incus(canvas: Canvas) -> None:
    incus = canvas.mask(INCUS)
    shift = np.rint(canvas.rng.normal((-2.2, 1.5, -1), 0.6)[::-1] / canvas.grid.spacing_mm)
    moved = torch.from_numpy(ndimage.shift(incus.numpy(), shift, order=0))
    canvas.hu = canvas.hu.masked_fill(incus, -1000).masked_fill(moved, float(canvas.hu[incus].median()))


def tympanosclerosis(canvas: Canvas) -> None:
    """Chalky plaques wall the ossicles in."""
    around = canvas.near(canvas.mask(*OSSICLES), canvas.rng.uniform(1, 1.8)) & sites.middle_ear(canvas)
    chalk = fields.smooth_noise(canvas.grid, 0.9, canvas.rng) > -0.2
    canvas.hu = canvas.hu.masked_fill(around, 80).masked_fill(around & chalk, 1100)


def wide_internal_canal(canvas: Canvas) -> None:
    """A schwannoma flares it like a funnel."""
    points_mm = _points_mm(canvas, canvas.mask(INTERNAL_AUDITORY_CANAL))
    outer_mm = points_mm[points_mm[:, 0] > np.median(points_mm[:, 0])].mean(0)
    funnel = torch.from_numpy(outside_balls_mm(canvas.grid, tube([(5.5, -0.5, 0.5), outer_mm], [2.2, 5.0])) < 0)
    canvas.hu = canvas.hu.masked_fill(funnel & ~canvas.near(canvas.mask(INNER_EAR), 0.6), _SOFT_HU)


def common_cavity(canvas: Canvas) -> None:
    """The vestibule and the lateral canal are one sac."""
    sac = _tube(canvas, [(-0.5, 1, 0.5), (-3.8, 3.3, 1)], canvas.rng.uniform(2, 2.6))
    canvas.hu = canvas.hu.masked_fill(sac & ~canvas.mask(FACIAL_NERVE), _SOFT_HU)


NAMED = {
    FindingName.ATTIC_SOFT_TISSUE: attic_mass,
    FindingName.OPACIFIED_MASTOID: wet_cells,
    FindingName.SCLEROTIC_MASTOID: kinds.with_fewer_cells,
    FindingName.ERODED_OSSICLES: eroded_incus,
    FindingName.ERODED_SCUTUM: eroded_scutum,
    FindingName.FISTULA: fistula,
    FindingName.MASTOID_CAVITY: mastoidectomy,
    FindingName.ATRESIA: atresia,
    FindingName.OTOSCLEROSIS: otosclerosis,
}
UNSEEN = {
    paint.__name__.replace("_", " "): paint
    for paint in (
        moth_eaten_bone,
        ground_glass,
        exostoses,
        thick_eardrum,
        hanging_brain,
        dislocated_incus,
        tympanosclerosis,
        wide_internal_canal,
        common_cavity,
    )
}
