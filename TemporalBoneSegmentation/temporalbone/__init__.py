"""Segment eight structures of the temporal bone in CT. For research and teaching; not a medical device.

The public names stand here. Each is imported when it is first used, so that importing the package loads no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import Cancelled, UserError
    from .export.exporting import export_result
    from .options import Options
    from .pipeline import Segmenter
    from .results.folder import read_report, write_result
    from .results.rechecking import recheck

__version__ = "0.6.0"
__all__ = ["Cancelled", "Options", "Segmenter", "UserError", "export_result", "read_report", "recheck", "write_result"]

_HOMES = {
    "Cancelled": "errors",
    "Options": "options",
    "Segmenter": "pipeline",
    "UserError": "errors",
    "export_result": "export.exporting",
    "read_report": "results.folder",
    "recheck": "results.rechecking",
    "write_result": "results.folder",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
