"""Pictures and tables inside HTML."""

import base64
import io
from collections.abc import Iterable
from html import escape

from PIL import Image


def address_of(picture: Image.Image) -> str:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=85, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def table_of(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{escape(heading)}" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows)
    return f"<table><tr>{head}{body}</table>"


def swatch_of(colour: Iterable[float]) -> str:
    return f'<i style="background: rgb({" ".join(str(round(255 * value)) for value in colour)})"></i>'
