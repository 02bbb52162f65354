"""Read JSON back into dataclasses, and check it against their annotations.

pydantic would do this. But Slicer's own process has none of our packages, and must show a stored scene without them.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

_hints_of = cache(get_type_hints)


def from_json(kind: type[T], data: object) -> T:
    """Keys that the class lacks are left out. Anything else that does not fit raises TypeError or ValueError."""
    return cast(T, _converted(kind, data))


def _converted(kind: Any, data: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _first_that_fits(parts, data)
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(data, dict):
        given = [each.name for each in fields(kind) if each.name in data]
        return kind(**{name: _converted(_hints_of(kind)[name], data[name]) for name in given})
    if origin is dict and isinstance(data, dict):
        return {_converted(parts[0], key): _converted(parts[1], value) for key, value in data.items()}
    if origin in (list, tuple) and isinstance(data, list | tuple):
        kinds = parts[:1] * len(data) if origin is list or parts[-1] is ... else parts
        return origin(_converted(each, value) for each, value in zip(kinds, data, strict=True))
    if kind is Path:
        return Path(data)
    if kind in (Any, type(data)) or (kind, type(data)) == (float, int) or (origin is Literal and data in parts):
        return data
    raise TypeError(f"a {type(data).__name__} stands where a {kind} belongs")


def _first_that_fits(kinds: tuple[Any, ...], data: Any) -> Any:
    if data is None and NoneType in kinds:
        return None
    try:
        return _converted(kinds[0], data)
    except TypeError:
        if len(kinds) == 1:
            raise
        return _first_that_fits(kinds[1:], data)
