"""Write the healthy ears that the departure network learns from. Each is skipped once its file exists."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ...imaging.geometry import Volume
from ...imaging.itk import read_volume
from ...options import Options
from ...pipeline import Segmenter
from ...scans.scan import Scan
from ...simulation import healthy_ears
from ...simulation.library import Library
from ..bundled import VALIDATION_CASES, training_variants
from ..cases import Case
from ..sharp_ear import right_half

SIMULATED_EARS = 80
_SPECIMEN_SLICE_MM = 0.3  # Their voxels are finer than this, and their edges are not.


def write_simulated(work: Path, folder: Path, numbers: Iterable[int] = range(SIMULATED_EARS)) -> None:
    library = Library.load(work / "library.npz")
    variants = training_variants(library)
    for number in numbers:
        if not (path := folder / f"simulated {number}.npz").exists():
            rng = np.random.default_rng([5, number])
            of_one_bone = [each for each in variants if each.ear == list(library.ears)[number % len(library.ears)]]
            drawn = healthy_ears.healthy_phantom(library, of_one_bone[rng.integers(len(of_one_bone))], rng)
            healthy_ears.simulated(drawn, rng).save(path)


def write_real(data: Path, work: Path, folder: Path) -> None:
    """The heads' structures are model-labelled by the bundled model. The sharp head's left ear is never read."""
    scans: dict[str, Volume] = {
        "sharp": right_half(read_volume(data / "sharp-head" / "bone.nrrd")),
        "head contrast": right_half(read_volume(data / "sharp-head" / "contrast.nrrd")),
        "head": read_volume(data / "scans" / "visible-human.nrrd"),
    }
    segmenter = Segmenter(Options(plan=True))
    for name, scan in scans.items():
        if (folder / f"{name} right.npz").exists():
            continue
        for side, result in segmenter.segment(Scan(scan)).ears.items():
            posed = result.ear.scan
            ear = healthy_ears.real(posed.hu, result.labels.moved(posed.patient_to_atlas), posed.voxel_mm[2])
            ear.save(folder / f"{name} {side}.npz")
    for source in sorted(work.glob("cases/[FT]*.npz")):
        if source.stem not in VALIDATION_CASES and not (path := folder / f"specimen {source.stem}.npz").exists():
            case = Case.load(source)
            healthy_ears.real(case.hu, case.labels, _SPECIMEN_SLICE_MM, has_spaces=False).save(path)
