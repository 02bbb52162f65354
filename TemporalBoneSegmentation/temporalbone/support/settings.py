"""Read a file of settings that a user has written in TOML."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from ..errors import UserError

T = TypeVar("T")

_LARGEST_FILE = 100_000  # In bytes. A file of settings is a hundredth of that.


def read_settings(path: Path, kind: type[T], title: str) -> T:
    """`title` names the file in a refusal, such as "Your arrays.toml"."""
    if path.stat().st_size > _LARGEST_FILE:
        raise UserError(f"{title} is larger than 100 kB.")
    try:
        return TypeAdapter(kind).validate_python(tomllib.loads(path.read_text("utf-8-sig", "replace")))
    except ValidationError as error:
        faults = [": ".join([*map(str, each["loc"]), _in_words(each["type"], each["msg"])]) for each in error.errors()]
        raise UserError(f"{title} is wrong. {'; '.join(faults)}.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{title} is not TOML saved as UTF-8: {error}") from error


def _in_words(fault: str, message: str) -> str:
    if fault == "unexpected_keyword_argument":
        return "there is no such setting"
    return message.removeprefix("Value error, ").replace("Input should", "it should")
