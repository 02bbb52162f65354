"""`cases.json`: which scan each case folder was made from, by digest. It names no file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import UserError
from ..scans.content import Content
from ..support.files import replacing

REGISTER = "cases.json"
FORMAT = 2


@dataclass(frozen=True)
class Record:
    digests: list[str]
    """The image file's digest, or those of the series that its ears were taken from. Other series may come and go."""
    series_was_chosen: bool = False

    def is_of(self, content: Content) -> bool:
        return set(self.digests) <= set(content.digests.values())


def read_register(output: Path) -> dict[str, Record]:
    """Each case's record. A batch of format 1 has none."""
    if not (output / REGISTER).exists():
        return {}
    try:
        stored = json.loads((output / REGISTER).read_bytes())
        if stored["format"] > FORMAT:
            raise UserError("The batch comes from a newer release. Update the software to open it.")
        return {case: Record(**parts) for case, parts in stored["cases"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"The output folder's {REGISTER} is damaged or not a batch's. Move that file away.") from error


def write_register(output: Path, records: dict[str, Record]) -> None:
    with replacing(output / REGISTER) as path:
        cases = {case: asdict(record) for case, record in sorted(records.items())}
        path.write_text(json.dumps({"format": FORMAT, "cases": cases}, indent=1) + "\n")
