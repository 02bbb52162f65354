"""Pictures inside HTML."""

import base64
import io
from html import escape

from PIL import Image


def address_of(picture: Image.Image) -> str:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=90, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def figure_of(caption: str, picture: Image.Image) -> str:
    image = f'<img src="{address_of(picture)}" alt="{escape(caption)}">'
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
