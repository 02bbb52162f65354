"""Say why a child process has ended by itself. Slicer's launcher hides the signal, so its last words must tell."""

import re

_CRASH = re.compile(r"^(?:Fatal Python error|Windows fatal exception): ([\w ]+)", re.MULTILINE)
"""As `faulthandler` reports one."""
_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\r?\n(?: .*\n)+([\w.]+).*\s*\Z", re.MULTILINE)


def cause_of_ending(standard_error: str, has_started: bool) -> str:
    """Only the name of a signal or an exception is quoted, since the rest may hold a file's name."""
    if not has_started:
        return "Slicer's Python (PythonSlicer) ended as it started. Check that no virus scanner blocks it."
    if crash := _CRASH.search(standard_error):
        return (
            f"The working process crashed ({crash[1]}). If this computer has a GPU, choose to run on the CPU under "
            "Advanced. Please report this, with the scan's format."
        )
    if exception := _EXCEPTION.search(standard_error):
        return f"The working process failed with {exception[1]}. Try again, and please report this if it repeats."
    return (
        "The working process was ended from outside, as the system does when memory runs out. "
        "Close other programs and try again."
    )
