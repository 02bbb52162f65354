"""Sort slices into the volumes that they make. One series may hold several, and an anonymiser may have mixed more."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from ..imaging.geometry import Array
from .dicom_header import RECONSTRUCTION, Slice

FEWEST_SLICES = 3  # Fewer make a flat image, which `check_grid` refuses.
# The limits below are guesses at what scanners and exporters write.
_SAME_PLACE_MM = 0.005
_SAME_STEP_MM = 5e-4
_STEEPEST_TILT = np.tan(np.radians(50))
_ROUNDING_MM = 0.05  # Rounding may move a position by this much.
_PAUSE_SECONDS = 4  # A longer pause may lie between two passes.
_LEAST_OVERLAP = 0.5  # A group of slices that shares this much of its ground with a pass starts another.
_EVEN_GAPS = 0.2  # Two gaps that differ by under this share are even.
_WITHIN_A_GAP = 0.75  # A slice covers what lies within this share of the usual gap.

Stack = list[Slice]


def volumes_of(slices: Stack) -> list[Stack]:
    """Each volume is in order along its normal, with one slice for each place. The first acquired comes first."""
    stacks = [line for alike in _alike(slices) for line in _on_one_line(alike)]
    for split in _SPLITTERS:
        stacks = [each for stack in stacks for each in _passes(split(stack))]
    stacks = [stack for stack in map(_one_for_each_place, stacks) if len(stack) >= FEWEST_SLICES]
    return sorted(stacks, key=lambda stack: min(one.order for one in stack))


def levels_mm(stack: Stack) -> Array:
    return np.array([one.corner_mm for one in stack]) @ stack[0].normal


def _in_order(stack: Stack) -> Stack:
    return [stack[n] for n in levels_mm(stack).argsort(kind="stable")]


def _alike(slices: Stack) -> list[Stack]:
    """Group slices by their size, spacing and orientation."""
    groups: list[Stack] = []
    for one in slices:
        for group in groups:
            if group[0].shape == one.shape and np.abs(group[0].steps_mm - one.steps_mm).max() < _SAME_STEP_MM:
                group.append(one)
                break
        else:
            groups.append([one])
    return groups


def _on_one_line(slices: Stack) -> list[Stack]:
    """Group slices by their place within the plane, as of each ear's zoomed view. A tilt shifts that steadily."""
    normal = slices[0].normal
    slack_mm = _ROUNDING_MM + np.linalg.norm(slices[0].steps_mm, axis=1).min() / 2
    lines: list[Stack] = []
    for one in _in_order(slices):
        moves_mm = one.corner_mm - np.reshape([line[-1].corner_mm for line in lines], (-1, 3))
        aside_mm = np.linalg.norm(np.cross(moves_mm, normal), axis=1)
        aside_mm[aside_mm > slack_mm + _STEEPEST_TILT * np.abs(moves_mm @ normal)] = np.inf
        if np.isfinite(aside_mm).any():
            lines[aside_mm.argmin()].append(one)
        else:
            lines.append([one])
    return lines


def _passes(groups: list[Stack]) -> list[Stack]:
    """Groups that follow one another along the table are one pass. One over the same ground starts another."""
    passes: list[list[Stack]] = []
    for group in groups:
        for earlier in passes:
            covered = np.any([_covers(each, group) for each in earlier], 0)
            if covered.mean() < _LEAST_OVERLAP and covered.sum() < _LEAST_OVERLAP * sum(map(len, earlier)):
                earlier.append([one for one, twice in zip(group, covered, strict=True) if not twice])
                break
        else:
            passes.append([group])
    return [[one for group in each for one in group] for each in passes]


def _covers(stack: Stack, others: Stack) -> Array:
    """For each of the others, whether it lies within the stack, and not where slices of that are missing."""
    own_mm = np.unique(levels_mm(stack).round(2))
    reach_mm = _WITHIN_A_GAP * np.median(np.diff(own_mm)) if len(own_mm) > 1 else 2 * _SAME_PLACE_MM
    wanted_mm = np.array([one.corner_mm for one in others]) @ stack[0].normal
    between = (wanted_mm > own_mm[0] - 2 * _SAME_PLACE_MM) & (wanted_mm < own_mm[-1] + 2 * _SAME_PLACE_MM)
    return np.asarray(between & (np.abs(wanted_mm[:, None] - own_mm).min(1) < reach_mm))


def _by(key: Callable[[Slice], Hashable], stack: Stack) -> list[Stack]:
    """Group slices by a key, the first acquired first. A value that nearly every slice has to itself tells nothing."""
    groups = defaultdict[Hashable, Stack](list)
    for one in sorted(stack, key=lambda one: one.order):
        groups[key(one)].append(one)
    return list(groups.values()) if len(groups) * FEWEST_SLICES <= len(stack) else [stack]


def _by_tag(key: str, stack: Stack) -> list[Stack]:
    return _by(lambda one: one.reconstruction[key], stack)


def _by_pauses(stack: Stack) -> list[Stack]:
    times = np.unique([one.seconds for one in stack])
    starts = times[1:][np.diff(times) > _PAUSE_SECONDS]
    bursts = _by(lambda one: int(np.searchsorted(starts, one.seconds, "right")), stack)
    return sorted(bursts, key=lambda burst: burst[0].seconds)


def _by_repeated_numbers(stack: Stack) -> list[Stack]:
    """Two volumes that are each numbered from 1: of two slices with one number, the lower is of the lower volume."""
    if len({one.order for one in stack}) < FEWEST_SLICES:
        return [stack]
    seen = Counter[tuple[int, ...]]()
    turns = {}
    for one in _in_order(stack):
        turns[one] = seen[one.order]
        seen[one.order] += 1
    return _by(turns.__getitem__, stack)


def _by_sweeps(stack: Stack) -> list[Stack]:
    """By the slices' numbers, a sweep ends where the table turns back. A last slice out of step is the next's."""
    stack = sorted(_in_order(stack), key=lambda one: one.order)
    sweeps = [[stack[0]]]
    way = 0.0
    for one, move_mm in zip(stack[1:], np.diff(levels_mm(stack)), strict=True):
        if move_mm * way < -_SAME_PLACE_MM:
            gaps_mm = np.abs(np.diff(levels_mm(sweeps[-1][-3:])))
            turned_early = not np.isclose(gaps_mm[0], gaps_mm[-1], rtol=_EVEN_GAPS)
            sweeps.append([sweeps[-1].pop()] if turned_early else [])
            way = 0.0
        elif abs(move_mm) > _SAME_PLACE_MM:
            way = np.sign(move_mm)
        sweeps[-1].append(one)
    return sweeps if min(map(len, sweeps)) > FEWEST_SLICES else [stack]


_SPLITTERS: tuple[Callable[[Stack], list[Stack]], ...] = (
    *(partial(_by_tag, key) for key in RECONSTRUCTION),
    partial(_by, lambda one: one.acquisition),
    partial(_by, lambda one: one.thickness_mm),
    _by_pauses,
    partial(_by, lambda one: one.path.parent),
    _by_repeated_numbers,
    _by_sweeps,
)


def _one_for_each_place(stack: Stack) -> Stack:
    stack = _in_order(stack)
    places = np.split(np.arange(len(stack)), np.flatnonzero(np.diff(levels_mm(stack)) > _SAME_PLACE_MM) + 1)
    return [min((stack[n] for n in place), key=lambda one: one.order) for place in places]
