"""A DICOM segmentation on the slices of the source series. It alone, of all exports, carries the patient's identity."""

import warnings

import highdicom
import numpy as np
import pydicom
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from .. import __version__
from ..anatomy.ear import Ear
from ..assessment.warnings import SIDE_UNVERIFIED
from ..errors import UserError
from ..imaging.geometry import Grid, affine
from ..imaging.own_segment import OwnSegment
from ..results.record import EarRecord
from ..scans.dicom_index import choose_series, index_series
from ..scans.image_files import image_file_at
from ..structures import CATEGORY, SIDE_CODES, Structure
from .bone import labels_on, mask_on
from .dicom_sources import Sources
from .formats import Export

_LONGEST_LABEL = 64  # DICOM's long string holds so many characters.


def write_dicom_seg(export: Export) -> None:
    ear = export.ear
    series_id = ear.scan.source.series
    if export.scan is None or series_id is None or image_file_at(export.scan):
        raise UserError("DICOM SEG refers to the source series, and this scan is not DICOM. Give the DICOM folder.")
    series = choose_series(index_series(export.scan), series_id)[0]
    planes = {}
    for dicom_slice in series.slices:
        axes = np.transpose([np.cross(*dicom_slice.steps_mm), *dicom_slice.steps_mm])
        if (plane := _plane(ear, Grid((1, *dicom_slice.shape), affine(axes, dicom_slice.corner_mm)))).any():
            planes[dicom_slice] = plane
    if not planes:
        raise UserError("No slice of the series passes through the structures. Give the series that was segmented.")
    with warnings.catch_warnings(action="ignore"):  # They would quote the header.
        sources = Sources(list(planes), series.voxel_mm[2])
        segmentation = _segmentation(export, sources.stand_ins, np.stack(list(planes.values())))
        sources.restore(segmentation)
        segmentation.save_as(export.folder / f"{ear.side}.dcm")


def _plane(ear: Ear, grid: Grid) -> np.ndarray:
    """Each pixel's segment number; or, since the user's own segments may overlap the others, a mask for each."""
    numbers = np.zeros(256, np.uint8)
    numbers[[structure.label for structure in ear.masks]] = range(1, len(ear.masks) + 1)
    plane = numbers[labels_on(ear, grid)[0]]
    if not ear.own_segments:
        return plane
    masks = [plane == number for number in range(1, len(ear.masks) + 1)]
    masks += [mask_on(segment.mask, grid)[0] for segment in ear.own_segments]
    return np.stack(masks, -1).view(np.uint8)


def _segmentation(export: Export, sources: list[pydicom.Dataset], pixels: np.ndarray) -> pydicom.Dataset:
    ear = export.ear
    is_side_unverified = any(warning.startswith(SIDE_UNVERIFIED) for warning in export.record.warnings)
    descriptions = [_description(ear, export.record, structure, n) for n, structure in enumerate(ear.masks, 1)]
    descriptions += [_own_description(segment, n) for n, segment in enumerate(ear.own_segments, len(descriptions) + 1)]
    return highdicom.seg.Segmentation(
        source_images=sources,
        pixel_array=pixels,
        segmentation_type="BINARY",
        segment_descriptions=descriptions,
        series_instance_uid=highdicom.UID(),
        series_number=900 + (ear.side == "left"),
        sop_instance_uid=highdicom.UID(),
        instance_number=1,
        manufacturer="Temporal Bone Segmentation",
        manufacturer_model_name="temporalbone",
        software_versions=__version__,
        device_serial_number="0",
        series_description=f"{ear.side.capitalize()} temporal bone, for research and teaching",
        content_description=SIDE_UNVERIFIED if is_side_unverified else None,
    )


def _description(ear: Ear, record: EarRecord, structure: Structure, number: int) -> highdicom.seg.SegmentDescription:
    verdict = record.structures[structure.name]
    terms = (CATEGORY, structure.code, SIDE_CODES[ear.side])
    category, kind, side = (Code(term.value, term.scheme, term.meaning) for term in terms)
    network = highdicom.AlgorithmIdentificationSequence("PWD-3DNet", codes.DCM.ArtificialIntelligence, __version__)
    description = highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=f"{ear.side} {structure.name}",
        segmented_property_category=category,
        segmented_property_type=kind,
        algorithm_type=_algorithm_type(ear, structure),
        algorithm_identification=None if ear.is_drawn_by_the_user(structure) else network,
        display_color=highdicom.color.CIELabColor.from_rgb(*(round(255 * c) for c in structure.colour)),
    )
    modifier = highdicom.sr.CodedConcept.from_code(side)
    description.SegmentedPropertyTypeCodeSequence[0].SegmentedPropertyTypeModifierCodeSequence = [modifier]
    status = record.status_text(structure.name)
    description.SegmentDescription = f"{status}: {verdict.reason}".strip(": ").replace("³", "3")
    return description


def _algorithm_type(ear: Ear, structure: Structure) -> str:
    if ear.is_drawn_by_the_user(structure):
        return "MANUAL"
    return "SEMIAUTOMATIC" if ear.edits[structure] else "AUTOMATIC"


def _own_description(segment: OwnSegment, number: int) -> highdicom.seg.SegmentDescription:
    return highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=segment.name.replace("\\", "/")[:_LONGEST_LABEL],  # A backslash parts the values of an attribute.
        segmented_property_category=codes.SCT.Tissue,
        segmented_property_type=codes.SCT.Tissue,
        algorithm_type="MANUAL",
        display_color=highdicom.color.CIELabColor.from_rgb(*(round(255 * c) for c in segment.colour)),
    )
