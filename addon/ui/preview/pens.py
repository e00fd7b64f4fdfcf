"""Lines, boxes and text for the preview's drawings."""

from typing import Any

import blf
import gpu
import numpy as np

from ....solver.mechanics.posing import Array
from ..overlay import painting
from ..overlay.colours import Colour

GREY: Colour = (0.75, 0.75, 0.75, 1.0)


def draw_lines(ends: Any, colour: Colour | Array, width: float) -> None:
    ends = np.asarray(ends, float).reshape(-1, np.shape(ends)[-1])
    if len(ends):
        ends = np.pad(ends, ((0, 0), (0, 3 - ends.shape[1])))
        painting.draw_lines(painting.line_batch(ends, np.broadcast_to(colour, (len(ends), 4))), width)


def draw_boxes(lows: Any, highs: Any, colour: Any) -> None:
    shares = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    corners = np.array(lows, float)[:, None] + shares * np.subtract(highs, lows)[:, None]
    tints = np.broadcast_to(np.reshape(colour, (-1, 1, 4)), (*corners.shape[:2], 4))
    painting.draw_flat(painting.flat_batch(np.pad(corners, ((0, 0), (0, 0), (0, 1))), tints))


def draw_text(text: str, x: float, y: float, colour: Colour = GREY, align: float = 0.0) -> None:
    blf.size(0, 10.5 * painting.pixel_size())
    blf.color(0, *colour)
    blf.position(0, x - align * blf.dimensions(0, text)[0], y, 0)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 0.7)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
    gpu.state.blend_set("ALPHA")  # drawing text turns it off
