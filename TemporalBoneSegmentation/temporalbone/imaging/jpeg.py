"""Pictures as JPEG, and as the address by which a page or a label holds one."""

import base64
import io

from PIL import Image


def jpeg_of(picture: Image.Image) -> bytes:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=85, subsampling=0)
    return data.getvalue()


def address_of(picture: Image.Image | bytes) -> str:
    jpeg = picture if isinstance(picture, bytes) else jpeg_of(picture)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
