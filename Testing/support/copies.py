"""A copy of the engine and its models that a test may change, as a later release would."""

import shutil
from pathlib import Path

from .command import ROOT, temporalbone


class EngineCopy:
    def __init__(self, folder):
        self.package = shutil.copytree(ROOT / "TemporalBoneSegmentation" / "temporalbone", folder / "temporalbone")
        self.models = shutil.copytree(ROOT / "models", folder / "models")
        shutil.copytree(ROOT / "Resources", folder / "Resources")
        self.scripts = shutil.copytree(ROOT / "TemporalBoneSegmentation" / "Scripts", folder / "Scripts")

    def add_the_made_up_operation(self):
        """It takes a folder and a row."""
        shutil.copytree(Path(__file__).with_name("made_up"), self.package / "operations" / "made_up")
        table = self.package / "operations" / "table.py"
        text = table.read_text().replace("from .operation", "from .made_up.operation import MADE_UP\nfrom .operation")
        table.write_text(text.replace("(COCHLEAR_IMPLANT,", "(COCHLEAR_IMPLANT, MADE_UP,"))

    def run(self, *arguments):
        done = temporalbone(*arguments, environment={"PYTHONPATH": str(self.package.parent)})
        assert done.returncode == 0, done.stderr
        return done
