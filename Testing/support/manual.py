import re

from .command import ROOT

PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page, language):
    """The fenced blocks of a page that are marked as in a language, or with "" those that are not marked."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [text for marked, text in blocks if marked == language]


def tables(page):
    """Each table of a page, as a list of rows. A row gives its cells by their headings."""
    found = []
    for block in re.findall(r"(?:^\|.*\|\n)+", page.read_text("utf-8"), re.MULTILINE):
        headings, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines())
        found.append([dict(zip(headings, row, strict=False)) for row in rows])
    return found
