"""Put an ear and its scan into a task's folder, for the child process. Both are taken as they are at the first step."""

from pathlib import Path

import numpy as np

from temporalbone.imaging.geometry import RAS_TO_LPS
from temporalbone.scans.handover import Handover
from temporalbone.tasks import RESULT

from ..child.steps import Steps, in_background
from ..scene import volumes
from ..scene.ear_nodes import EarCopy, EarNode


def hand_over_in_world(ear: EarNode, folder: Path) -> Steps[None]:
    """As the user sees them."""
    return _written(ear.copy_in_world(), volumes.handover_of(ear.scan), folder)


def hand_over_where_it_was_made(ear: EarNode, folder: Path) -> Steps[None]:
    """Free of any transform that the user has put both under since."""
    return _written(ear.copy_where_it_was_made(), scan_where_it_was_segmented(ear), folder)


def scan_where_it_was_segmented(ear: EarNode) -> Handover:
    return volumes.handover_of(ear.scan).moved(np.linalg.inv(RAS_TO_LPS @ ear.to_world))


def _written(ear: EarCopy, scan: Handover, folder: Path) -> Steps[None]:
    def write() -> None:
        ear.write(folder / RESULT)
        scan.save(folder)

    return in_background(write)
