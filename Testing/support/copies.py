"""A copy of the engine and its models that a test may change, as a later release would."""

import shutil

from .command import ROOT, temporalbone


class EngineCopy:
    def __init__(self, folder):
        self.package = shutil.copytree(ROOT / "TemporalBoneSegmentation" / "temporalbone", folder / "temporalbone")
        self.models = shutil.copytree(ROOT / "models", folder / "models")
        shutil.copytree(ROOT / "Resources", folder / "Resources")

    def run(self, *arguments):
        done = temporalbone(*arguments, environment={"PYTHONPATH": str(self.package.parent)})
        assert done.returncode == 0, done.stderr
        return done
