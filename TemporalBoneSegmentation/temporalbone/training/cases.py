"""A scan with labels, in the frame in which the network sees it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..imaging.geometry import Array, Volume, apply
from ..imaging.masks import indices_of
from ..support.files import replacing


@dataclass(frozen=True, eq=False)
class Case:
    hu: Volume
    labels: Volume
    known: tuple[int, ...]
    """The labels that the case has drawn. The others may be present too, under label 0."""
    foreground_hu: Array = field(default_factory=lambda: np.empty(0))
    """A sample of the values that histogram standardisation looks at, for a model that uses it."""

    def structure_points_mm(self) -> dict[int, Array]:
        index = indices_of(self.labels.array)
        values = self.labels.array[*index.T]
        return {int(label): apply(self.labels.index_to_mm, index[values == label]) for label in np.unique(values)}

    def save(self, path: Path) -> None:
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(
                file,
                hu=self.hu.array,
                hu_grid=self.hu.index_to_mm,
                labels=self.labels.array,
                labels_grid=self.labels.index_to_mm,
                known=np.array(self.known, int),
                foreground_hu=self.foreground_hu,
            )

    @staticmethod
    def load(path: Path) -> "Case":
        with np.load(path) as data:
            hu = Volume(data["hu"], data["hu_grid"])
            labels = Volume(data["labels"], data["labels_grid"])
            return Case(hu, labels, tuple(data["known"].tolist()), data["foreground_hu"])
