import json
from dataclasses import asdict, dataclass
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from temporalbone.support.typed_json import from_json


@dataclass(frozen=True)
class Leaf:
    kind: Literal["a", "b"]
    span: tuple[int, str]


@dataclass(frozen=True)
class HeavyLeaf(Leaf):
    weight: int | None


@dataclass(frozen=True)
class Tree:
    leaves: dict[str, HeavyLeaf | Leaf]
    rows: list[tuple[bool, ...]]
    height: float | None = None


@given(st.from_type(Tree).filter(lambda tree: tree.height == tree.height))
def test_what_was_written_is_read_back_with_its_types(tree):
    assert from_json(Tree, json.loads(json.dumps(asdict(tree)))) == tree


@pytest.mark.parametrize(
    "fault",
    [
        {"height": "3"},
        {"height": True},
        {"rows": [[1]]},
        {"rows": None},
        {"leaves": {"x": {"kind": "c", "span": [1, ""]}}},
        {"leaves": {"x": {"kind": "a", "span": [1]}}},
        {"leaves": {"x": {"kind": "a"}}},
    ],
)
def test_what_does_not_fit_is_refused(fault):
    sound = {"leaves": {}, "rows": [], "height": 3, "a later key": 1}
    assert from_json(Tree, sound) == Tree({}, [], 3)
    with pytest.raises((TypeError, ValueError)):
        from_json(Tree, sound | fault)
