"""Which of a folder's cases a run learns from, which it holds out, and which it passes over."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...structures import STRUCTURES
from .config import Config
from .listings import Listing, find_listings
from .own_results import HOW_TO_MARK, vouched_for


@dataclass(frozen=True)
class Selection:
    listings: list[Listing]
    """The cases that are learnt from or held out."""
    held_out: list[Listing]
    passed_over: list[Listing]
    faults: list[str]

    def lines(self) -> Iterator[str]:
        used = [listing for listing in self.listings if listing not in self.held_out]
        yield _listed("Used", used)
        if self.held_out:
            yield _listed("Held out", self.held_out)
        else:
            yield "Held out: none, so there will be no score. That takes three subjects, and a validation_share over 0."
        if self.passed_over:
            yield _listed("Passed over, since nothing in them is edited or reviewed", self.passed_over)
            yield HOW_TO_MARK


def select(cases: Path, scans: Path | None, config: Config, only_vouched_for: bool) -> Selection:
    found, faults = find_listings(cases, scans)
    listings = []
    passed_over = []
    for listing in found:
        try:
            ears = vouched_for(listing) if only_vouched_for else [listing]
        except UserError as error:
            faults.append(f"{listing.title}: {error}")
        else:
            listings += ears
            passed_over += [] if ears else [listing]
    if not listings and not faults:
        heading = "There is nothing to learn. These are the model's own results, neither edited nor reviewed"
        raise UserError(f"{_listed(heading, found)}\n{HOW_TO_MARK}")
    aside = validation_subjects([listing.subject for listing in listings], config)
    return Selection(listings, [listing for listing in listings if listing.subject in aside], passed_over, faults)


def validation_subjects(subjects: list[str], config: Config) -> set[str]:
    """Choose whole subjects to hold out, and none if there are fewer than three."""
    names = sorted(set(subjects))
    count = max(1, round(config.validation_share * len(names))) if len(names) >= 3 and config.validation_share else 0
    return {names[n] for n in np.random.default_rng(config.seed).permutation(len(names))[:count]}


def _listed(heading: str, listings: list[Listing]) -> str:
    return f"{heading}:" + "".join(f"\n  {listing.title}{_taught(listing)}" for listing in listings)


def _taught(listing: Listing) -> str:
    if listing.taught is None:
        return ""
    return ": " + ", ".join(each.name for each in STRUCTURES if each in listing.taught)
