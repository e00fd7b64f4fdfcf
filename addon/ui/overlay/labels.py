"""The bodies' masses. Their texts are drawn once into a texture, from which all of them take one draw call."""

from typing import NamedTuple

import blf
import gpu
import numpy as np
from mathutils import Matrix, Vector

from ....solver.mechanics.posing import Array
from . import colours, painting

SIZE = 11
CELL = 6.0, 1.6  # that each text has in the texture, in sizes
ANCHOR = 1.8, 0.75  # the place in a cell that lies on the body's centre
INSET = 0.3, 0.45  # of the text in its cell
ROOM = 4.2, 1.3  # that a label keeps clear of others
ACROSS = 16  # cells
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])


class Labels(NamedTuple):
    """Where labels would overlap, the earlier one shows."""

    places: list[list[float]]  # in creature space
    texts: tuple[str, ...]
    first_is_active: bool


class _Sheet(NamedTuple):
    key: object
    screen: gpu.types.GPUOffScreen
    cells: Array  # (labels, corners, 2), in the texture
    corners: Array  # of a cell, in pixels from its anchor


_sheet: _Sheet | None = None


def draw_masses(labels: Labels, to_clip: Matrix, region: tuple[int, int]) -> None:
    # For so few points, NumPy's calls would cost more than their work.
    size, shown, places = SIZE * painting.pixel_size(), [], list[tuple[float, float]]()
    beside, above = ROOM[0] * size, ROOM[1] * size
    for index, place in enumerate(labels.places):
        x, y, _, depth = to_clip @ Vector((*place, 1))
        if depth > 0:
            x, y = (x / depth + 1) * region[0] / 2, (y / depth + 1) * region[1] / 2
            y += 1.4 * size * (labels.first_is_active and not index)  # it keeps clear of its handle
            if not any(abs(y - v) < above and abs(x - u) < beside for u, v in places):
                shown.append(index)
                places.append((x, y))
    if shown:
        sheet = _sheet_of(labels, size)
        corners = np.rint(np.array(places, np.float32))[:, None] + sheet.corners
        painting.draw_cutouts(sheet.screen.texture_color, corners, sheet.cells[shown])


def _sheet_of(labels: Labels, size: float) -> _Sheet:
    global _sheet
    key = labels.texts, labels.first_is_active, size
    if _sheet and _sheet.key == key:
        return _sheet
    release()
    wide, high = np.ceil(np.multiply(CELL, size)).astype(int).tolist()
    width, height = ACROSS * wide, -(-len(labels.texts) // ACROSS) * high
    screen = gpu.types.GPUOffScreen(width, height)
    with screen.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0))
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(
            Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
        )
        blf.size(0, size)
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, 6, 0, 0, 0, 0.9)
        for index, text in enumerate(labels.texts):
            blf.color(0, *(colours.ACTIVE if labels.first_is_active and not index else colours.NEEDLE))
            blf.position(0, index % ACROSS * wide + INSET[0] * size, index // ACROSS * high + INSET[1] * size, 0)
            blf.draw(0, text)
        blf.disable(0, blf.SHADOW)
    rows, columns = np.divmod(np.arange(len(labels.texts)), ACROSS)
    cells = (np.c_[columns, rows][:, None] + _CORNERS) * (wide / width, high / height)
    corners = _CORNERS * (wide, high) - np.rint(np.multiply(ANCHOR, size))
    _sheet = _Sheet(key, screen, cells.astype(np.float32), corners.astype(np.float32))
    return _sheet


def release() -> None:
    global _sheet
    if _sheet:
        _sheet.screen.free()
    _sheet = None
