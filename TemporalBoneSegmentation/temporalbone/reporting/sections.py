"""Take the parts of a written `report.html` out again. Every release has laid them out in the same way."""

import re

from ..structures import SIDES, Side


def sections_of(page: str) -> dict[Side, str]:
    found = {side: re.search(f"<section><h2>{side.capitalize()} ear</h2>.*?</section>", page, re.S) for side in SIDES}
    return {side: match[0] for side, match in found.items() if match}


def pictures_in(section: str) -> list[tuple[str, str]]:
    """Each picture as a data address, and its caption as HTML. The 3D view comes first."""
    return re.findall(r'<img src="(data:image/jpeg;base64,[\w+/=]+)" alt="([^"<>]*)">', section)
