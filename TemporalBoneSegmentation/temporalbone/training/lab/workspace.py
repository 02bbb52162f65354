"""The `training` folder inside a model that is being trained: prepared cases, checkpoints and logs."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...errors import UserError, explain
from ...models.catalogue import first_bundled_model, model_folder
from ...models.files import SPEC_FILE, WEIGHTS_FILE
from ...models.model import Model
from ...options import BUNDLED
from ...support.files import replacing
from ...support.progress import Progress
from .config import Config
from .listings import Listing
from .preparation import Preparer
from .selection import Selection

FORMAT = 2  # A run of format 1 learns from the whole of the product's own results, and goes on doing so.


@dataclass(frozen=True)
class Workspace:
    model_folder: Path

    @property
    def folder(self) -> Path:
        return self.model_folder / "training"

    @property
    def run_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def prepared(self) -> Path:
        """Crops of the patients' scans. They are deleted when training ends."""
        return self.folder / "prepared"

    @property
    def rehearsal(self) -> Path:
        return self.prepared / "rehearsal.npz"

    @property
    def format(self) -> int:
        """The format in which the run began."""
        return int(json.loads(self.run_file.read_bytes())["format"]) if self.run_file.exists() else FORMAT

    def bundled_model(self) -> Path:
        """The folder of the bundled model as it was when the run began, since an update may have replaced it."""
        if not self.run_file.exists():
            return model_folder(BUNDLED)
        return self.folder / BUNDLED if (self.folder / BUNDLED).is_dir() else first_bundled_model()

    def check(self, identity: dict[str, Any]) -> None:
        """Allow a new run, or the same run again. Anything else would overwrite what is there."""
        if not self.run_file.exists():
            taken = [self.model_folder / SPEC_FILE, self.model_folder / WEIGHTS_FILE]
            taken += [path for path in self.folder.glob("*") if path.name not in (self.prepared.name, BUNDLED)]
            if any(path.exists() for path in taken):
                raise UserError("The output folder already holds a model. Choose another folder.")
            return
        earlier = json.loads(self.run_file.read_bytes())
        if earlier["format"] > FORMAT:
            raise UserError("The run comes from a newer release. Update the software to resume it.")
        if changed := [key for key in ("cases", "start", "settings") if earlier[key] != identity[key]]:
            raise UserError(f"The output folder holds a run with other {' and '.join(changed)}. Choose another folder.")

    def prepare(self, selection: Selection, preparer: Preparer, progress: Progress) -> None:
        """Check every case, and refuse with all the faults at once. Files are named by number, never by patient."""
        if self.rehearsal.exists() and self.run_file.exists():
            return
        self.forget_cases()
        self.prepared.mkdir(parents=True, exist_ok=True)
        listings = selection.listings
        faults = list(selection.faults)
        try:
            for n, listing in enumerate(listings):
                progress("Checking the cases", n / len(listings))
                split = "validation" if listing in selection.held_out else "train"
                try:
                    for name, case in preparer.cases_of(listing):
                        if split == "train" or "-" not in name:
                            case.save(self.prepared / f"{split}-{n:05}-{name}.npz")
                except (UserError, OSError) as error:
                    faults.append(f"{listing.title}: {explain(error)}")
            if faults:
                listed = "".join(f"\n  {fault}" for fault in sorted(faults))
                raise UserError(f"Training has not started. Mend or remove these cases:{listed}")
            preparer.rehearsal().save(self.rehearsal)
        except BaseException:
            self.forget_cases()
            raise

    def begin(self, identity: dict[str, Any]) -> None:
        if not self.run_file.exists():
            (self.folder / BUNDLED).mkdir(exist_ok=True)
            for name in (SPEC_FILE, WEIGHTS_FILE):
                shutil.copyfile(model_folder(BUNDLED) / name, self.folder / BUNDLED / name)
        with replacing(self.run_file) as path:
            path.write_text(json.dumps({"format": self.format, **identity}, indent=1) + "\n")

    def cases(self, split: str) -> list[Path]:
        return sorted(self.prepared.glob(f"{split}-*.npz"))

    def forget_cases(self) -> None:
        shutil.rmtree(self.prepared, ignore_errors=True)


def identity_of(listings: list[Listing], start: Model | None, config: Config) -> dict[str, Any]:
    """What must stay the same for a run to resume. The number of steps may change."""
    cases = hashlib.sha256()
    weights = hashlib.sha256()
    for listing in listings:
        size = listing.scan.is_file() and listing.scan.stat().st_size
        cases.update(repr((listing.name, size)).encode(errors="replace"))
        for path in filter(None, (*listing.labels, listing.landmarks)):
            cases.update(path.read_bytes())
        cases.update(bytes(sorted(structure.label for structure in listing.taught or ())))
    for network in start.networks.values() if start else ():
        for tensor in network.parameters():
            weights.update(tensor.detach().numpy().tobytes())
    settings = {key: value for key, value in asdict(config).items() if key not in ("steps", "workers")}
    return {"cases": cases.hexdigest(), "start": weights.hexdigest(), "settings": json.loads(json.dumps(settings))}
