"""Fill the pages' templates, which stand in `Resources/Report`. All text is escaped, unless a template says not to."""

from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..assessment.records import NOT_ASSESSED, NOT_MAPPED, NOTHING_TO_ATTEND_TO, as_a_sentence, most_urgent, not_found
from ..imaging.jpeg import address_of
from ..results.record import PURPOSE
from ..structures import BY_NAME
from ..support.files import bundled


def filled(template: str, **values: object) -> Iterator[str]:
    """The page comes piece by piece, so that a long one need not be held whole."""
    return _environment().get_template(template).generate(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(bundled("Resources", "Report")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "PURPOSE": PURPOSE,
        "STRUCTURES": BY_NAME,
        "NOT_ASSESSED": NOT_ASSESSED,
        "NOT_MAPPED": NOT_MAPPED,
        "NOTHING_TO_ATTEND_TO": NOTHING_TO_ATTEND_TO,
    }
    environment.filters |= {
        "address": address_of,
        "as_a_sentence": as_a_sentence,
        "most_urgent": most_urgent,
        "not_found": not_found,
        "rgb": lambda colour: " ".join(str(round(255 * value)) for value in colour),
        "in_css": lambda text: "".join(f"\\{ord(letter):06x}" for letter in text),
    }
    return environment
