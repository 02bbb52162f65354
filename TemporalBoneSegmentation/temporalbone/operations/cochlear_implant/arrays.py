"""The electrode arrays: those that ship, and those in the user's own file."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from ...support.files import bundled, users_folder
from ...support.settings import read_settings

FILE = "arrays.toml"


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class ElectrodeArray:
    """The limits only catch a slip of the hand. They lie well beyond any array that is made."""

    maker: str = ""
    shape: Literal["straight", "pre-curved"]
    length_mm: Annotated[float, Field(strict=True, ge=5, le=40)]
    contacts: Annotated[int, Field(strict=True, ge=1, le=64)]
    spacing_mm: Annotated[float, Field(strict=True, ge=0.1, le=5)]
    nominal_deg: Annotated[float | None, Field(strict=True, ge=90, le=720)] = None
    """A pre-curved array ends at this angle in a cochlea of average size."""

    def __post_init__(self) -> None:
        if (self.nominal_deg is None) != (self.shape == "straight"):
            raise ValueError("a pre-curved array needs nominal_deg, and a straight one takes none")
        if (self.contacts - 1) * self.spacing_mm > self.length_mm:
            raise ValueError("it is shorter than its row of contacts")


def known_arrays() -> dict[str, ElectrodeArray]:
    """The arrays by name. One of the user's takes the place of one that ships under the same name."""
    own = users_folder() / FILE
    return read_arrays(bundled("Resources", "Configs", FILE)) | (read_arrays(own) if own.exists() else {})


def read_arrays(path: Path) -> dict[str, ElectrodeArray]:
    return read_settings(path, dict[str, ElectrodeArray], f"Your {FILE}")
