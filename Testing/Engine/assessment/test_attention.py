from dataclasses import replace

import numpy as np
import pytest

from support.ears import departing, edited, planned, scan_points_mm, with_values
from temporalbone.anatomy.content import Content
from temporalbone.assessment.assessing import assess
from temporalbone.segmentation.voxels import without_padding
from temporalbone.structures import FACIAL_NERVE, INCUS, SIGMOID_SINUS, STAPES


def own(assessment):
    """The atlas's roof is thin, so the sample may be in doubt there."""
    return [name for name in assessment.attention if name != "superior canal dehiscence"]


def test_a_stapes_that_the_slices_barely_show_keeps_its_status_and_needs_no_attention(ear):
    assessment = assess(replace(ear, unsure=frozenset([STAPES])))
    assert assessment.structures["stapes"].status == "check"
    assert own(assessment) == []
    assert "Check: stapes." in assessment.scan_limits


def test_the_same_doubt_needs_attention_where_the_slices_are_fine_enough(ear, sample):
    unsure = replace(ear, unsure=frozenset([INCUS]))
    assert own(assess(unsure)) == ["incus"]
    assert own(assess(with_values(unsure, sample.array, thickness_mm=1.5))) == []


def test_a_missing_stapes_needs_attention_on_slices_that_show_it_poorly(ear):
    assert "stapes" in assess(edited(ear, STAPES.label, lambda p: p * np.nan)).attention


@pytest.mark.slow
def test_thick_slices_and_a_short_scan_are_limits_and_every_doubt_is_said_once(planned_ear, sample):
    values = np.where(scan_points_mm(planned_ear)[..., 2] < -11, -2000, sample.array)
    short = with_values(planned_ear, values, thickness_mm=1.4)
    record = planned(
        replace(short, labels=without_padding(short.labels, short.scan.field, short.scan.patient_to_atlas))
    )
    assert not {"facial nerve", "otosclerosis", "overhanging facial nerve"} & set(record.attention)
    doubtful = [*record.flagged, *(name for name, each in record.findings.items() if each.present is None)]
    in_the_line = record.scan_limits.replace(".", ",").replace(":", ",").split(", ")
    in_the_line = [name.rstrip(",") for name in in_the_line]
    assert [name for name in doubtful if (name in record.attention) == (name in in_the_line)] == []


def test_a_yes_comes_first_and_the_nerve_before_other_structures(ear):
    diseased = departing(ear, [[-15, 10, -4, 4]], Content.FILLED_SPACE, 40)
    assessment = assess(replace(diseased, unsure=frozenset([SIGMOID_SINUS, FACIAL_NERVE])))
    assert own(assessment) == ["opacified mastoid", "facial nerve", "sigmoid sinus"]


def test_a_review_takes_a_structure_off_the_list(ear):
    assert own(assess(replace(ear, unsure=frozenset([INCUS])), reviewed=[INCUS])) == []
