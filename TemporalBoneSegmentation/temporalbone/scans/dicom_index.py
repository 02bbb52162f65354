"""List the CT series in a DICOM folder, zip or file, from the headers alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from ..errors import UserError
from ..imaging.geometry import Array
from .archives import File, is_zip, members_of
from .dicom_header import Header, Heading, Slice, is_dicom, read_header
from .dicom_volumes import FEWEST_SLICES, levels_mm, volumes_of
from .other_files import why_no_scan
from .scan import size_text

REVERSED = "-reversed"


@dataclass(frozen=True, eq=False)
class Series:
    """One volume. The further volumes of a DICOM series have its ID and a letter."""

    id: str
    heading: Heading
    slices: list[Slice]
    """They are in order along their normal, one for each place."""

    @property
    def voxel_mm(self) -> Array:
        pixel_mm = np.linalg.norm(self.slices[0].steps_mm, axis=1)[::-1]
        return np.array([*pixel_mm, np.median(np.diff(levels_mm(self.slices)))])

    @property
    def thickness_mm(self) -> float:
        """The least that is stated. Where it changes within a series, the distance between slices does too."""
        return min(one.thickness_mm for one in self.slices)

    @property
    def reversed(self) -> "Series | None":
        """The series with its frames following the first in the other direction, if the header leaves that open."""
        first = min(self.slices, key=lambda one: one.order)
        if not first.stacked or self.id.endswith(REVERSED):
            return None
        slices = [replace(one, corner_mm=2 * first.corner_mm - one.corner_mm) for one in self.slices[::-1]]
        return Series(self.id + REVERSED, self.heading, slices)

    def __str__(self) -> str:
        return f"series {self.id}: {len(self.slices)} slices, {size_text(self.voxel_mm)}"


def index_series(path: Path) -> list[Series]:
    """Every stack of three or more parallel slices, the best for an ear first. If there is none, it says why.

    A DICOMDIR stands for its folder, and one slice for those of its patient and study that lie beside it.
    """
    picked = read_header(path)
    files = _files_of(path, picked)
    headers = list(filter(None, map(read_header, files)))
    series = _series_of(headers)
    if picked:
        series = [each for each in series if _same_study(each.heading, picked.heading)]
        headers = [each for each in headers if _same_study(each.heading, picked.heading)]
    if not any(each.heading.is_ct for each in series) and (cause := _why_unplaced(headers)):
        raise UserError(cause)
    if not series:
        raise UserError(why_no_scan(path, [file.name for file in files], bool(headers)))
    return sorted(series, key=_coarseness)


def _files_of(path: Path, picked: Header | None) -> Sequence[File]:
    if is_zip(path):
        return members_of(path)
    if path.is_dir():
        return sorted(path.rglob("*"))
    if path.name.upper() == "DICOMDIR":
        return sorted(path.parent.rglob("*"))
    return sorted(path.parent.iterdir()) if is_dicom(path) and (picked is None or picked.frames == 1) else [path]


def _same_study(heading: Heading, picked: Heading) -> bool:
    return (heading.patient, heading.date) == (picked.patient, picked.date) and heading.study in ("", picked.study)


def _series_of(headers: list[Header]) -> list[Series]:
    slices = defaultdict[Heading, list[Slice]](list)
    for heading, header in zip(_shared_headings(headers), headers, strict=True):
        slices[heading] += header.slices
    volumes = {heading: found for heading in sorted(slices) if (found := volumes_of(slices[heading]))}
    numbers = Counter(heading.number for heading in volumes)
    seen = Counter[str]()
    series = []
    for heading, stacks in volumes.items():
        seen[heading.number] += 1
        name = heading.number if numbers[heading.number] == 1 else f"{heading.number}-{seen[heading.number]}"
        largest = max(stacks, key=len)
        letters = (ascii_lowercase[n % 26] * (n // 26 + 1) for n in range(1, len(stacks)))
        series += [Series(name if stack is largest else name + next(letters), heading, stack) for stack in stacks]
    return series


def _shared_headings(headers: list[Header]) -> list[Heading]:
    """Blank each UID or number that too few slices share, as when an anonymiser gives every file its own."""

    def shared(field: str, blank: str) -> list[str]:
        values = [getattr(header.heading, field) for header in headers]
        places = defaultdict[str, set[bytes]](set)
        for value, header in zip(values, headers, strict=True):
            places[value].update(one.corner_mm.tobytes() for one in header.slices)
        return [value if len(places[value]) >= FEWEST_SLICES else blank for value in values]

    fields = zip(headers, shared("uid", ""), shared("study", ""), shared("number", "0"), strict=True)
    return [replace(header.heading, uid=uid, study=study, number=number) for header, uid, study, number in fields]


def _why_unplaced(headers: list[Header]) -> str:
    headers = [header for header in headers if header.heading.is_ct]
    advice = "so they cannot be put together. Export the series again, with its geometry kept."
    lacking = [header for header in headers if header.lacks]
    if sum(header.frames for header in lacking) >= FEWEST_SLICES:
        return f"The DICOM slices state no {Counter(header.lacks for header in lacking).most_common()[0][0]}, {advice}"
    places = Counter(one.corner_mm.tobytes() for header in headers for one in header.slices)
    if max(places.values(), default=0) >= FEWEST_SLICES:
        return f"The DICOM slices all state the same position, {advice}"
    return ""


def choose_series(series: list[Series], wanted: str | None) -> list[Series]:
    """The series to try, in order."""
    ct = [one for one in series if one.heading.is_ct]
    patients = sorted({one.heading.patient for one in ct})
    choices = "".join(f"  patient {patients.index(one.heading.patient) + 1}, {one}\n" for one in ct)
    if not ct:
        kind = "an MRI" if any(one.heading.modality == "MR" for one in series) else "another kind of image"
        raise UserError(f"The DICOM files hold {kind}, not a CT. Only CT and cone-beam CT can be segmented.")
    chosen = ct if wanted is None else named(ct, wanted)
    if not chosen:
        raise UserError(f"{choices}No CT series has that ID. Choose one of those above with --series.")
    if len({one.heading.patient for one in chosen}) > 1:
        raise UserError(
            f"{choices}The folder holds {len(patients)} patients. Give one patient's folder, or choose with --series."
        )
    return chosen


def named(series: list[Series], wanted: str) -> list[Series]:
    """An ID names one volume, and a UID all those of its series."""
    reversed_ones = [each for one in series if (each := one.reversed) and each.id == wanted]
    return reversed_ones or [one for one in series if wanted in (one.id, one.heading.uid or None)]


def _coarseness(series: Series) -> float:
    """The thickest side of a voxel counts most, and a bone kernel is worth a fifth. Rounding leaves equals in order."""
    voxel_mm = np.maximum(series.voxel_mm, (0, 0, series.thickness_mm)).round(3)
    return float(voxel_mm.max() + voxel_mm.mean()) * (0.8 if series.slices[0].bone_kernel else 1)  # A guess.
