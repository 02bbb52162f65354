"""A plot of how far each array would reach. It needs only PIL, so the panel draws it too."""

from PIL import Image, ImageDraw, ImageFont

from .records import Implant

_WIDTH = 900
_LEFT = 190
_RIGHT = 40
_TOP = 40
_ROW = 34
_BOTTOM = 66
_TICK_DEGREES = 180
_INK = (27, 30, 36)
_FAINT = (205, 208, 216)
_ARRAY = (70, 110, 170)
_CHOSEN = (199, 100, 0)


def implant_plot(implant: Implant, chosen: str | None = None) -> Image.Image:
    """Each array is a row, by angle: a dot for each contact, and a band where the deepest may lie."""
    cochlea, arrays = implant.cochlea, implant.arrays
    assert cochlea is not None, "arrays are predicted only in a cochlea that is mapped"
    floor = _TOP + _ROW * len(arrays)
    picture = Image.new("RGB", (_WIDTH, floor + _BOTTOM), "white")
    pen = ImageDraw.Draw(picture)
    font = ImageFont.load_default(20)

    def x_of(degrees: float) -> float:
        return float(_LEFT + (_WIDTH - _LEFT - _RIGHT) * degrees / cochlea.wall_deg[-1])

    scales = {"Frequency, Hz": _TOP - 22, "Angle, degrees": floor + 20, "Lateral wall, mm": floor + 48}
    for title, y in scales.items():
        pen.text((8, y), title, _INK, font, "lm")
    for degrees, mm, hz in zip(cochlea.wall_deg, cochlea.wall_mm, cochlea.organ_of_corti_hz, strict=True):
        if degrees % _TICK_DEGREES == 0:
            pen.line([(x_of(degrees), _TOP - 4), (x_of(degrees), floor + 4)], _FAINT, 2)
            for text, y in zip((f"{hz:,}", f"{degrees:.0f}", f"{mm:.0f}"), scales.values(), strict=True):
                pen.text((x_of(degrees), y), text, _INK, font, "mm")
    for n, (name, insertion) in enumerate(arrays.items()):
        y = _TOP + _ROW * n + _ROW // 2
        colour = _CHOSEN if name == chosen else _ARRAY
        low, high = map(x_of, insertion.range_deg)
        pen.text((8, y), name[:17], colour, font, "lm")
        pen.rectangle((low, y - 10, high, y + 10), tuple(191 + value // 4 for value in colour))
        pen.line([(x_of(0), y), (x_of(insertion.angle_deg), y)], colour, 2)
        for contact in insertion.contacts:
            x = x_of(contact.angle_deg)
            pen.ellipse((x - 4, y - 4, x + 4, y + 4), colour)
    return picture
