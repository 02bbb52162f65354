"""Open results, mark ears as reviewed, save corrections, and walk through a batch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from temporalbone.batch.listing import ListedEar, doubtful_first, is_batch, read_rows
from temporalbone.errors import AlreadyThereError, UserError

from ..logic.segmentation import TemporalBoneSegmentationLogic
from ..scene import corrections
from ..scene.ear_nodes import EarNode
from ..scene.loading import remove_ear
from ..scene.nodes import is_there
from .activity import Activity, confirm
from .models import ask_for_folder
from .results import ResultPanel


class ReviewPanel:
    def __init__(self, ui: Any, logic: TemporalBoneSegmentationLogic, activity: Activity, results: ResultPanel) -> None:
        self.ui = ui
        self.logic = logic
        self.activity = activity
        self.results = results
        self.batch = Path()
        self.queue = list[ListedEar]()
        """The batch's ears. Their order stays as it was when the batch was opened."""
        self.place = 0
        self.visited: Any = None
        """The node of the ear at that place."""
        ui.openButton.connect("clicked()", self._open)
        ui.previousButton.connect("clicked()", lambda: self._step(-1))
        ui.nextButton.connect("clicked()", lambda: self._step(1))
        ui.recheckButton.connect(
            "clicked()", lambda: activity.run(lambda: logic.start_rechecking(results.node), self._judged)
        )
        ui.markButton.connect("clicked()", lambda: self._mark(True))
        ui.unmarkButton.connect("clicked()", lambda: self._mark(False))
        ui.saveButton.connect("clicked()", lambda: self._save(results.node, lambda: activity.say(_("Saved."))))
        self.forget_batch()

    def forget_batch(self) -> None:
        self.queue = []
        self.visited = None
        self.ui.batchBar.visible = False

    def _open(self) -> None:
        folder = ask_for_folder(_("The output folder of a segmentation or of a batch"))
        if folder and is_batch(folder):
            self._leave(lambda: self._open_batch(folder))
        elif folder:
            volume = self.ui.volumeSelector.currentNode()
            self.activity.run(
                lambda: self.logic.start_opening(folder, volume),
                lambda nodes: self.results.choose(next(iter(nodes.values()))),
            )

    def _open_batch(self, folder: Path) -> None:
        self.forget_batch()
        try:
            self.queue = doubtful_first(read_rows(folder))
        except UserError as error:
            return self.activity.fail(error)
        if not self.queue:
            return self.activity.say(_("No case of this batch has a result. Its summary.csv gives the reasons."))
        self.batch = folder
        self._visit(0)

    def _step(self, by: int) -> None:
        if 0 <= self.place + by < len(self.queue):
            self._leave(lambda: self._visit(self.place + by))
        elif is_there(self.visited):
            self._save_if_changed(self.visited, lambda: self.activity.say(_("The batch ends here, and all is saved.")))

    def _visit(self, place: int) -> None:
        listed = self.queue[place]
        self.place = place
        self.ui.batchLabel.text = _("{place} of {count}: {case}, {side}").format(
            place=place + 1, count=len(self.queue), case=listed.case, side=listed.side
        )
        self.ui.batchBar.visible = True

        def opened(node: Any) -> None:
            self.visited = node
            self.results.choose(node)

        self.activity.run(lambda: self.logic.start_opening_case(self.batch / listed.case, listed.side), opened)

    def _leave(self, then: Callable[[], None]) -> None:
        """Save the visited ear and take it out of the scene. If that fails, it stays."""
        node = self.visited
        if is_there(node) and corrections.is_unsaved(node):
            return self._save(node, lambda: self._leave(then))  # The user may have gone on editing meanwhile.
        if is_there(node):
            remove_ear(EarNode(node))
        self.visited = None
        then()

    def _save_if_changed(self, node: Any, then: Callable[[], None]) -> None:
        return self._save(node, then) if corrections.is_unsaved(node) else then()

    def _save(self, node: Any, then: Callable[[], None], overwrite: bool = False) -> None:
        def saved(folder: Path) -> None:
            self.results.refresh()
            then()

        def replace_if_wanted(error: Exception) -> bool:
            if again := isinstance(error, AlreadyThereError) and confirm(f"{error} {_('Replace it?')}"):
                self._save(node, then, overwrite=True)
            return again

        self.activity.run(lambda: self.logic.start_saving(node, overwrite), saved, replace_if_wanted)

    def _mark(self, reviewed: bool) -> None:
        box = self.ui.reviewBox
        structures = [box.currentText] if box.currentIndex > 0 else None
        self.activity.run(lambda: self.logic.start_marking(self.results.node, structures, reviewed), self._judged)

    def _judged(self, node: Any) -> None:
        self.results.refresh()
