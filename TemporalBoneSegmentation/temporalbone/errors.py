"""Errors whose text is meant for the user."""

import errno
import re
import traceback

# How torch, ITK and the system say that memory has run out.
_NO_MEMORY = "(?i)(can't|cannot|failed to) allocate memory|bad_alloc|not enough memory|paging file is too small"
# How Python and torch on Windows, and the loaders of Linux and macOS, say that a library will not load.
_NO_LIBRARY = r"(?i)DLL load failed|Error loading .*\.dll|cannot open shared object|^dlopen\("
_ADVICE = {
    errno.ENOSPC: "Check the disk's free space.",
    errno.EDQUOT: "Check the disk's free space, and your quota.",
    errno.EFBIG: "Check the disk's free space, and any limit on a file's size.",
    errno.EACCES: "Check your permissions, and that no other program has it open.",
    errno.EPERM: "Check your permissions.",
    errno.EROFS: "Choose a folder that can be written to.",
    errno.ENAMETOOLONG: "Choose a folder with a shorter path.",
}


class UserError(Exception):
    """A refusal or failure. The message gives the cause and what to do, and never an identifier."""


class NoEarError(UserError):
    """The scan was read, but no ear was found in it."""


class ModelMissingError(UserError):
    """A named model has not been added to this computer."""


class PackagesMissingError(UserError):
    """Slicer lacks Python packages that the work needs."""


class AlreadyThereError(UserError):
    """The work would replace a file, and the user has not asked for that."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""


def explain(error: BaseException) -> str:
    """Any failure as a message that is safe to show and to store: other errors' own text may hold a path."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError) or re.search(_NO_MEMORY, str(error)):
        return "There is not enough free memory. Close other programs, or crop the scan to the head."
    if isinstance(error, OSError | ImportError) and re.search(_NO_LIBRARY, str(error)):
        return (
            "A library that a Python package needs could not be loaded. Install the packages again. "
            "On Windows, first install the current Microsoft Visual C++ Redistributable."
        )
    if isinstance(error, OSError) and error.strerror:
        advice = _ADVICE.get(error.errno or 0, "Check that it is there, and that its drive is connected.")
        return f"A file could not be read or written: {error.strerror}. {advice}"
    if isinstance(error, ImportError):
        return f"The package '{error.name}' is missing or broken. Install it again."
    frames = traceback.extract_tb(error.__traceback__)
    where = f" in {frames[-1].name}, line {frames[-1].lineno}" if frames else ""
    return f"The software failed with {type(error).__name__}{where}. Please report this, with the scan's format."
