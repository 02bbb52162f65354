"""Names and cells for the tables that users open in a spreadsheet."""

import re


def column_name(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower())


def as_text(value: object) -> object:
    """Stop a spreadsheet from taking text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
