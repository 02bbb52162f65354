"""The outlines stay those of the normal ear, as if the network had drawn straight through the disease."""

import numpy as np
import pytest

from support.ears import edited, painted, scan_points_mm, with_values
from temporalbone.assessment.assessing import assess
from temporalbone.atlas.labyrinth import CANALS, SPIRAL, SPIRAL_DEGREES
from temporalbone.imaging.tubes import tube
from temporalbone.structures import INNER_EAR, STAPES


def spiral_mm(ear, first, last):
    return ear.labyrinth.parts_mm[SPIRAL][(first <= SPIRAL_DEGREES) & (last >= SPIRAL_DEGREES)]


def ossified(ear):
    return painted(ear, tube(spiral_mm(ear, 30, 90), 1.1), 1700)


def short(ear):
    return painted(ear, tube(spiral_mm(ear, 450, 810), 0.9), 1900)


def cystic(ear):
    between = np.linspace(spiral_mm(ear, 0, 180), spiral_mm(ear, 360, 540), 6).reshape(-1, 3)
    return painted(ear, np.c_[between, np.full(len(between), 0.8)], 30)


def without_lateral_canal(ear):
    return painted(ear, tube(ear.labyrinth.parts_mm["lateral"][6:-6], 1.4), 1900)


def roofless(ear):
    arch_mm = ear.labyrinth.parts_mm["superior"]
    top_mm = arch_mm[arch_mm[:, 2].argmax()]
    return painted(ear, tube(top_mm + np.array([(0, 0, 2), (0, 0, 8)]), 2.6), 30)


def implanted(ear):
    contacts_mm = spiral_mm(ear, 20, 400)[::4]
    return painted(ear, np.c_[contacts_mm, np.full(len(contacts_mm), 0.4)], 12000)


def with_piston(ear):
    points_mm = ear.outlines[STAPES].samples_mm
    bare = edited(
        painted(ear, np.c_[points_mm, np.full(len(points_mm), 0.3)], -950), STAPES.label, lambda p: p * np.nan
    )
    return painted(bare, tube([ear.atlas.landmarks_mm["stapes footplate"], (-3.9, -1.3, -2.7)], 0.3), 5000)


def wet(ear):
    values = ear.scan.source.volume.array
    near = np.linalg.norm(scan_points_mm(ear), axis=-1) < 14
    return with_values(ear, np.where(near & (values < 0), np.random.default_rng(0).normal(30, 40, near.shape), values))


def test_a_normal_ear_has_none_of_the_seventeen(ear):
    findings = assess(ear).findings
    assert findings.pop("superior canal dehiscence").present is not True  # The atlas's roof is thin.
    assert [finding.present for finding in findings.values()] == [False] * 16
    assert all(finding.reason for finding in findings.values())


@pytest.mark.parametrize(
    ("disease", "name", "evidence", "not_good"),
    [
        (ossified, "cochlear ossification", "past the round window", ("inner ear", "cochlear duct length")),
        (short, "malformed cochlea", "after 1.", ("inner ear", "cochlear duct length")),
        (cystic, "malformed cochlea", "cystic", ("inner ear", "cochlear A")),
        (without_lateral_canal, "absent semicircular canal", "lateral", ("inner ear",)),
        (roofless, "superior canal dehiscence", "No bone", ("bone over superior canal",)),
        (implanted, "electrode", "3,071 HU", ("cochlear A",)),
        (with_piston, "ossicular prosthesis", "HU", ("stapes", "incus")),
        (wet, "opacified middle ear", "% of the cavity", ("stapes",)),
    ],
)
def test_each_disease_gets_its_own_finding_and_no_other(ear, disease, name, evidence, not_good):
    assessment = assess(disease(ear))
    assert [key for key, finding in assessment.findings.items() if finding.present] == [name]
    assert evidence in assessment.findings[name].reason
    for item in not_good:
        assert name in (assessment.structures | assessment.measurements)[item].reason


def test_a_scan_that_cannot_show_a_disease_does_not_deny_it(ear, sample):
    thick = assess(with_values(ear, sample.array, thickness_mm=4.0)).findings
    assert {finding.present for finding in thick.values()} == {None}
    headless = assess(with_values(ear, np.where(scan_points_mm(ear)[..., 2] > 6, -2000, sample.array))).findings
    assert headless["superior canal dehiscence"].present is None
    assert headless["absent semicircular canal"].present is None
    assert headless["electrode"].present is False


def test_a_roof_is_confirmed_only_on_fine_slices(ear):
    arch_mm = ear.labyrinth.parts_mm["superior"]
    top_mm = arch_mm[arch_mm[:, 2].argmax()]
    values = painted(
        ear, tube(arch_mm[arch_mm[:, 2] > top_mm[2] - 2.5] + (0, 0, 1.2), 1.0), 1900
    ).scan.source.volume.array
    answers = [
        assess(with_values(ear, values, thickness_mm=mm)).findings["superior canal dehiscence"] for mm in (0.6, 1)
    ]
    assert "too thick" in answers[1].reason
    assert [answer.present for answer in answers] == [False, None]


def test_without_an_inner_ear_to_go_by_nothing_is_said_of_its_lumen(ear):
    findings = assess(edited(ear, INNER_EAR.label, lambda p: p * np.nan)).findings
    assert [finding.present for finding in findings.values()][:4] == [None] * 4


def test_an_ear_with_a_cyst_for_a_cochlea_and_no_canals_is_still_found(ear, segmenter):
    arches_mm = np.vstack([ear.labyrinth.parts_mm[name] for name in CANALS])
    malformed = painted(cystic(ear), np.c_[arches_mm, np.full(len(arches_mm), 1.2)], 1900)
    findings = segmenter.segment(malformed.scan.source).ears["left"].findings
    assert (findings["malformed cochlea"].present, findings["absent semicircular canal"].present) == (True, True)


def test_clipping_hides_metal_and_a_soft_tissue_window_hides_air(ear, sample):
    clipped = implanted(ear).scan.source.volume.array.clip(max=1500)
    findings = assess(with_values(ear, clipped)).findings
    assert (findings["electrode"].present, findings["ossicular prosthesis"].present) == (None, None)
    assert assess(with_values(ear, sample.array.clip(-150))).findings["opacified middle ear"].present is None


def test_thick_slices_may_blur_an_electrode_down_to_bone(ear):
    blurred = painted(ear, tube(spiral_mm(ear, 20, 340), 0.9), 1700).scan.source.volume.array
    assert assess(with_values(ear, blurred)).findings["electrode"].present is False
    assert assess(with_values(ear, blurred, thickness_mm=1.5)).findings["electrode"].present is None


def test_clipping_may_pass_a_narrow_canal_off_as_bone(ear):
    clipped = without_lateral_canal(ear).scan.source.volume.array.clip(max=900)
    finding = assess(with_values(ear, clipped)).findings["absent semicircular canal"]
    assert (finding.present, "cut off" in finding.reason) == (None, True)
