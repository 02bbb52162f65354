"""A real scan with labels, in the atlas frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..geometry import Array, Volume, apply


@dataclass(frozen=True, eq=False)
class Case:
    hu: Volume
    labels: Volume
    known: tuple[int, ...]
    """The labels that the case has drawn. The others may be present too, under label 0."""

    def structure_points_mm(self) -> dict[int, Array]:
        return {label: apply(self.labels.index_to_mm, np.argwhere(self.labels.array == label)) for label in self.known}

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            hu=self.hu.array,
            hu_grid=self.hu.index_to_mm,
            labels=self.labels.array,
            labels_grid=self.labels.index_to_mm,
            known=self.known,
        )

    @staticmethod
    def load(path: Path) -> "Case":
        with np.load(path) as data:
            hu, labels = Volume(data["hu"], data["hu_grid"]), Volume(data["labels"], data["labels_grid"])
            return Case(hu, labels, tuple(data["known"].tolist()))
