"""Say what a file or folder is, if it is no scan that can be read, and how to get one from it."""

from pathlib import Path

from .image_files import SUFFIXES

_PICTURES = (
    "{} states neither its voxel size nor which way the patient lies. Open it with ImageStacks of Slicer's "
    "SlicerMorph extension, enter the voxel size, check left and right, and save it as NRRD."
)
_DATA_ALONE = "That is a scan's data without its header. Give its .nhdr, .mhd or .hdr file."
_OTHER_ARCHIVE = "Of archives, only zip is read. Unpack it, and give the folder."
_CAUSES = {
    (".mrb", ".mrml"): "That is a Slicer scene. Open it in Slicer and segment it there, or save its volume as NRRD.",
    (".tif", ".tiff"): _PICTURES.format("A TIFF stack"),
    (".png", ".jpg", ".jpeg", ".bmp"): _PICTURES.format("A stack of pictures"),
    (".raw", ".zraw", ".raw.gz", ".img"): _DATA_ALONE,
    (".zip",): "A zip file inside a folder or another zip is not opened. Name the zip file itself.",
    (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".iso"): _OTHER_ARCHIVE,
}


def why_no_scan(path: Path, names: list[str], holds_dicom: bool) -> str:
    """`names` are those of the files that were looked at."""
    names = [name.lower() for name in names]
    if not holds_dicom:
        if any(name.endswith(SUFFIXES) for name in names):
            return "No DICOM series is there, but a NRRD, NIfTI or MetaImage file is. Name that file, unpacked."
        counts = {cause: sum(name.endswith(endings) for name in names) for endings, cause in _CAUSES.items()}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
        if len(names) == 1 and path.is_file():
            return "The file is not a NRRD, NIfTI, MetaImage or DICOM scan, nor a zip of one."
    return "No DICOM series of three or more slices was found there, and no NRRD, NIfTI or MetaImage file was named."
