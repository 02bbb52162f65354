"""The outlines stay those of the normal ear, as if the network had drawn straight through the disease."""

import numpy as np
import pytest

from support.views import edited, painted, scan_points_mm, with_values
from temporalbone.atlas.labyrinth import CANALS, SPIRAL, SPIRAL_DEGREES
from temporalbone.findings.assembly import assemble
from temporalbone.findings.checklist.table import findings_of
from temporalbone.imaging.tubes import tube
from temporalbone.structures import INNER_EAR, STAPES


def spiral_mm(view, first, last):
    return view.labyrinth.parts_mm[SPIRAL][(first <= SPIRAL_DEGREES) & (last >= SPIRAL_DEGREES)]


def ossified(view):
    return painted(view, tube(spiral_mm(view, 30, 90), 1.1), 1700)


def short(view):
    return painted(view, tube(spiral_mm(view, 450, 810), 0.9), 1900)


def cystic(view):
    between = np.linspace(spiral_mm(view, 0, 180), spiral_mm(view, 360, 540), 6).reshape(-1, 3)
    return painted(view, np.c_[between, np.full(len(between), 0.8)], 30)


def without_lateral_canal(view):
    return painted(view, tube(view.labyrinth.parts_mm["lateral"][6:-6], 1.4), 1900)


def roofless(view):
    arch_mm = view.labyrinth.parts_mm["superior"]
    top_mm = arch_mm[arch_mm[:, 2].argmax()]
    return painted(view, tube(top_mm + np.array([(0, 0, 2), (0, 0, 8)]), 2.6), 30)


def implanted(view):
    contacts_mm = spiral_mm(view, 20, 400)[::4]
    return painted(view, np.c_[contacts_mm, np.full(len(contacts_mm), 0.4)], 12000)


def with_piston(view):
    points_mm = view.outlines[STAPES].samples_mm
    bare = edited(
        painted(view, np.c_[points_mm, np.full(len(points_mm), 0.3)], -950), STAPES.label, lambda p: p * np.nan
    )
    return painted(bare, tube([view.atlas.landmarks_mm["stapes footplate"], (-3.9, -1.3, -2.7)], 0.3), 5000)


def wet(view):
    values = view.survey.scan.volume.array
    near = np.linalg.norm(scan_points_mm(view), axis=-1) < 14
    return with_values(view, np.where(near & (values < 0), np.random.default_rng(0).normal(30, 40, near.shape), values))


def test_a_normal_ear_has_none_of_the_seven(view):
    findings = findings_of(view)
    assert findings.pop("superior canal dehiscence").present is not True  # The atlas's roof is thin.
    assert [finding.present for finding in findings.values()] == [False] * 6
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
def test_each_disease_gets_its_own_finding_and_no_other(view, disease, name, evidence, not_good):
    ear = assemble(disease(view), [])
    assert [key for key, finding in ear.findings.items() if finding.present] == [name]
    assert evidence in ear.findings[name].reason
    for item in not_good:
        assert name in (ear.structures | ear.measurements)[item].reason


def test_a_scan_that_cannot_show_a_disease_does_not_deny_it(view, sample):
    thick = findings_of(with_values(view, sample.array, thickness_mm=4.0))
    assert {finding.present for finding in thick.values()} == {None}
    headless = findings_of(with_values(view, np.where(scan_points_mm(view)[..., 2] > 6, -2000, sample.array)))
    assert headless["superior canal dehiscence"].present is None
    assert headless["absent semicircular canal"].present is None
    assert headless["electrode"].present is False


def test_a_roof_is_confirmed_only_on_fine_slices(view):
    arch_mm = view.labyrinth.parts_mm["superior"]
    top_mm = arch_mm[arch_mm[:, 2].argmax()]
    values = painted(
        view, tube(arch_mm[arch_mm[:, 2] > top_mm[2] - 2.5] + (0, 0, 1.2), 1.0), 1900
    ).survey.scan.volume.array
    answers = [findings_of(with_values(view, values, thickness_mm=mm))["superior canal dehiscence"] for mm in (0.6, 1)]
    assert "too thick" in answers[1].reason
    assert [answer.present for answer in answers] == [False, None]


def test_without_an_inner_ear_to_go_by_nothing_is_said_of_its_lumen(view):
    findings = findings_of(edited(view, INNER_EAR.label, lambda p: p * np.nan))
    assert [finding.present for finding in findings.values()][:4] == [None] * 4


def test_an_ear_with_a_cyst_for_a_cochlea_and_no_canals_is_still_found(view, segmenter):
    arches_mm = np.vstack([view.labyrinth.parts_mm[name] for name in CANALS])
    malformed = painted(cystic(view), np.c_[arches_mm, np.full(len(arches_mm), 1.2)], 1900)
    findings = segmenter.segment(malformed.survey.scan).ears["left"].findings
    assert (findings["malformed cochlea"].present, findings["absent semicircular canal"].present) == (True, True)


def test_clipping_hides_metal_and_a_soft_tissue_window_hides_air(view, sample):
    clipped = implanted(view).survey.scan.volume.array.clip(max=1500)
    findings = findings_of(with_values(view, clipped))
    assert (findings["electrode"].present, findings["ossicular prosthesis"].present) == (None, None)
    assert findings_of(with_values(view, sample.array.clip(-150)))["opacified middle ear"].present is None


def test_thick_slices_may_blur_an_electrode_down_to_bone(view):
    blurred = painted(view, tube(spiral_mm(view, 20, 340), 0.9), 1700).survey.scan.volume.array
    assert findings_of(with_values(view, blurred))["electrode"].present is False
    assert findings_of(with_values(view, blurred, thickness_mm=1.5))["electrode"].present is None


def test_clipping_may_pass_a_narrow_canal_off_as_bone(view):
    clipped = without_lateral_canal(view).survey.scan.volume.array.clip(max=900)
    finding = findings_of(with_values(view, clipped))["absent semicircular canal"]
    assert (finding.present, "cut off" in finding.reason) == (None, True)
