"""Put an ear and its scan into a task's folder, for the child process. Both are taken as they are at the first step."""

from pathlib import Path

import numpy as np

from temporalbone.imaging.geometry import RAS_TO_LPS
from temporalbone.scans.handover import Handover
from temporalbone.worker.requests import RESULT

from ..child.steps import Steps, in_background
from ..scene import volumes
from ..scene.ear_nodes import EarCopy, EarNode
from .host import TaskHost


class HandingHost(TaskHost):
    def _hand_over(self, folder: Path, scan: Handover, ear: EarCopy | None = None) -> Steps[None]:
        """Voxels that the child has kept are not written again."""
        kept_voxels = self._child.kept_voxels if self._child else ""

        def write() -> None:
            if ear:
                ear.write(folder / RESULT)
            scan.save(folder, kept_voxels)

        return in_background(write)

    def _hand_over_in_world(self, folder: Path, ear: EarNode) -> Steps[None]:
        """They go as the user sees them."""
        return self._hand_over(folder, volumes.handover_of(ear.scan), ear.copy_in_world())

    def _hand_over_where_it_was_made(self, folder: Path, ear: EarNode) -> Steps[None]:
        """They go free of any transform that the user has put both under since."""
        return self._hand_over(folder, scan_where_it_was_segmented(ear), ear.copy_where_it_was_made())


def scan_where_it_was_segmented(ear: EarNode) -> Handover:
    return volumes.handover_of(ear.scan).moved(np.linalg.inv(RAS_TO_LPS @ ear.to_world))
