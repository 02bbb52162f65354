"""What the module registers with Slicer: its icon, its terminology and its sample data."""

import json
import tempfile
from pathlib import Path
from typing import Any

import qt
import slicer

from temporalbone.imaging.geometry import Volume
from temporalbone.structures import CATEGORY, SIDE_CODES, STRUCTURES, TERMINOLOGY, Code
from temporalbone.support.files import bundled

from .child.steps import with_the_window_alive
from .scene import volumes

SAMPLE_NAME = "Simulated left ear"
_ICON = ("Resources", "Icons", "TemporalBoneSegmentation.png")


def icon() -> Any:
    return qt.QIcon(str(bundled(*_ICON)))


def register() -> None:
    load_terminology()
    if hasattr(slicer.modules, "sampledata"):
        import SampleData

        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="Temporal Bone Segmentation",
            sampleName=SAMPLE_NAME,
            uris=[""],
            fileNames=["SimulatedLeftEar.nrrd"],
            nodeNames=[SAMPLE_NAME],
            thumbnailFileName=str(bundled(*_ICON)),
            customDownloader=lambda source: load_sample(),
        )


def load_sample() -> Any:
    """A scan simulated from the bundled atlas. Nothing is downloaded."""

    def simulated() -> Volume:
        from temporalbone.simulation.sample_scan import sample_scan

        return sample_scan("left")

    node = volumes.add_volume(with_the_window_alive(simulated), SAMPLE_NAME)
    volumes.show_in_slices(node)
    return node


def load_terminology() -> str:
    """Slicer's own lists lack most of the structures. Returns the context's name."""

    def entry(code: Code, **more: object) -> dict[str, object]:
        return {"CodingSchemeDesignator": code.scheme, "CodeValue": code.value, "CodeMeaning": code.meaning, **more}

    types = []
    for structure in STRUCTURES:
        colour = [round(255 * value) for value in structure.colour]
        sides = [entry(code, recommendedDisplayRGBValue=colour) for code in SIDE_CODES.values()]
        types.append(entry(structure.code, recommendedDisplayRGBValue=colour, Modifier=sides))
    context = {
        "@schema": "https://raw.githubusercontent.com/qiicr/dcmqi/master/doc/segment-context-schema.json#",
        "SegmentationCategoryTypeContextName": TERMINOLOGY,
        "SegmentationCodes": {"Category": [entry(CATEGORY, showAnatomy=False, Type=types)]},
    }
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "TemporalBone.term.json")).write_text(json.dumps(context))
        return str(slicer.modules.terminologies.logic().LoadTerminologyFromFile(str(path)))
