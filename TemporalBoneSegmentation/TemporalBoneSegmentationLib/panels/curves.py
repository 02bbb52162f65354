"""The loss and Dice curves of a training run, as a picture."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import qt
from PIL import Image, ImageDraw

from temporalbone.structures import BY_NAME

_WIDTH = 340
_HEIGHT = 100
_LEFT = 34
_TOP = 18
_INK = (225, 225, 225)


def curves(updates: list[dict[str, Any]]) -> Any:
    """A pixmap for the network that is being trained."""
    own = sorted(
        {u["step"]: u for u in updates if u["network"] == updates[-1]["network"]}.values(), key=lambda u: u["step"]
    )
    picture = Image.new("RGB", (_WIDTH + _LEFT + 8, 2 * (_HEIGHT + _TOP) + 26), (36, 38, 44))
    pen = ImageDraw.Draw(picture)
    steps = updates[-1]["steps"]
    groups = np.array_split(np.array([(u["step"], u["loss"]) for u in own]), min(len(own), 80))
    loss = np.array([group.mean(0) for group in groups])
    _chart(pen, _TOP, f"Loss, {own[-1]['network']} network", steps, float(loss[:, 1].max()), {_INK: loss})
    dice = {
        tuple(round(255 * c) for c in structure.colour): np.array(
            [(u["step"], u["dice"][name]) for u in own if name in u["dice"]]
        )
        for name, structure in BY_NAME.items()
        if any(name in u["dice"] for u in own)
    }
    _chart(
        pen,
        2 * _TOP + _HEIGHT + 6,
        "Dice on the validation subjects" + ("" if dice else " (none yet)"),
        steps,
        1.0,
        dice,
    )
    pen.text((_LEFT + _WIDTH - 70, picture.height - 16), f"{steps} steps", _INK)
    with tempfile.TemporaryDirectory() as folder:
        picture.save(path := Path(folder, "curves.png"))
        return qt.QPixmap(str(path))


def _chart(
    pen: ImageDraw.ImageDraw, top: int, title: str, steps: int, highest: float, lines: dict[Any, np.ndarray]
) -> None:
    pen.rectangle((_LEFT, top, _LEFT + _WIDTH, top + _HEIGHT), outline=(90, 92, 100))
    for place, text in (((_LEFT, top - 14), title), ((3, top - 3), f"{highest:.2f}"), ((20, top + _HEIGHT - 10), "0")):
        pen.text(place, text, _INK)
    for colour, values in lines.items():
        points = [
            (_LEFT + _WIDTH * min(1, step / steps), top + _HEIGHT * (1 - value / max(highest, 1e-9)))
            for step, value in values
        ]
        pen.line(points, colour, 2)
        pen.ellipse([points[-1][0] - 2, points[-1][1] - 2, points[-1][0] + 2, points[-1][1] + 2], colour)
