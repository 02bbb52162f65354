import re

from .command import ROOT

PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page, language):
    """The fenced blocks of a page that are marked as in a language, or with "" those that are not marked."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [text for marked, text in blocks if marked == language]
