"""Keeps each creature's ground and boxes in the solver's tables."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..errors import ThewError
from ..ground import Box, Ground, HeightField, Plane
from ..kernels import layout
from ..kernels.height_fields import MIDDLING, NEAR
from ..kernels.layout import Batch
from ..kernels.target import WIDTH
from ..mechanics.posing import Array, quaternion_matrix, unit
from .storage import Storage, constants

BEND_ALLOWANCE = 1.2  # at an edge the normal lies between its faces', and is made a unit long again


class Scenery:
    def __init__(self, storage: Storage, unit_length: float) -> None:
        self._storage, self._unit_length = storage, unit_length
        self._grounds = np.full(storage.count, None, object)
        self._boxes: dict[int, tuple[Box, ...]] = {}
        self._fields: list[HeightField] = []
        self._stocked: list[HeightField] = []
        self._heights: WeakKeyDictionary[HeightField, Array] = WeakKeyDictionary()
        storage.allocate(Batch.boxes, 0)
        self._share_fields()

    def set_ground(self, ground: Ground, creatures: Array) -> None:
        if not isinstance(ground, Plane | HeightField | None):
            raise ThewError(f"the ground is a Plane, a HeightField or None, not {type(ground).__name__}")
        self._grounds[creatures] = ground
        normal = (ground if isinstance(ground, Plane) else Plane()).normal * (ground is not None)
        self._storage.write(Batch.whole.ground_normal, normal, creatures)
        if isinstance(ground, HeightField) and ground not in self._fields:
            self._share_fields()
        number = self._fields.index(ground) + 1 if isinstance(ground, HeightField) else 0
        self._storage.write(Batch.whole.height_field, number, creatures)

    def stock(self, fields: Sequence[HeightField]) -> None:
        """Keep these as the first fields, in use or not, so that a kernel can move a creature between them."""
        self._stocked = list(fields)
        self._share_fields()

    def ground_of(self, creature: int) -> Ground:
        group, lane = divmod(creature, WIDTH)
        number = int(self._storage.view(Batch.whole.height_field)[group, 0, 0, lane])
        return self._fields[number - 1] if number else self._grounds[creature]

    def boxes_of(self, creature: int) -> tuple[Box, ...]:
        return self._boxes.get(creature, ())

    def set_boxes(self, boxes: Sequence[Box], creatures: Array) -> None:
        self._boxes |= dict.fromkeys(creatures.tolist(), tuple(boxes))
        before = self._storage.array(Batch.boxes)
        if len(boxes) > before.shape[1]:
            self._storage.allocate(Batch.boxes, len(boxes))
            self._storage.array(Batch.boxes)[:, : before.shape[1]] = before
        rows = np.zeros((self._storage.array(Batch.boxes).shape[1], 15))  # a box of no size is no box
        for row, box in zip(rows, boxes, strict=False):
            row[:3], row[3:6] = np.divide(box.centre, self._unit_length), np.divide(box.size, 2 * self._unit_length)
            row[6:] = quaternion_matrix(unit(box.rotation)).T.ravel()
        self._storage.write(Batch.boxes.centre, rows[:, :3], creatures)
        self._storage.write(Batch.boxes.half_size, rows[:, 3:6], creatures)
        self._storage.write(Batch.boxes.axes, rows[:, 6:], creatures)

    def _share_fields(self) -> None:
        """Rebuild the tables from the fields in use, and renumber the creatures' references to them."""
        known = dict.fromkeys([*self._stocked, *self._grounds])
        fields = self._fields = [each for each in known if isinstance(each, HeightField)]
        tables = [self._height_table(field) for field in fields]
        shapes = constants(
            layout.FieldShape,
            len(fields),
            first_node=np.cumsum([0] + [len(table) for table in tables[:-1]]),
            columns=[field.heights.shape[0] for field in fields],
            rows=[field.heights.shape[1] for field in fields],
            repeats=[field.repeats for field in fields],
            x=[field.origin[0] / self._unit_length for field in fields],
            y=[field.origin[1] / self._unit_length for field in fields],
            spacing=[field.spacing / self._unit_length for field in fields],
        )
        self._storage.share(Batch.field_shapes, shapes)
        self._storage.share(Batch.nodes, np.concatenate([constants(layout.Node, 0), *tables]))
        numbers = {field: index + 1 for index, field in enumerate(fields)}
        self._storage.write(Batch.whole.height_field, [[numbers.get(ground, 0)] for ground in self._grounds])

    def _height_table(self, field: HeightField) -> Array:
        if field not in self._heights:
            self._heights[field] = _nodes(field, self._unit_length)
        return self._heights[field]


def _nodes(field: HeightField, unit_length: float) -> Array:
    from scipy.ndimage import maximum_filter  # slow to import, and flat ground never needs it

    heights, spacing = (field.heights / unit_length).astype(np.float32), field.spacing / unit_length

    def highest(values: Array, reach: float) -> Array:
        """Of the nodes, or the cells, within reach of any point of each node's cell."""
        window = [int(min(2 * np.ceil(reach / spacing) + 3, 2 * side + 1)) for side in heights.shape]
        return np.ravel(maximum_filter(values, window, mode="wrap" if field.repeats else "nearest"))

    padded = np.pad(heights, (0, 1), "wrap" if field.repeats else "edge")
    along, across = np.diff(padded, axis=0), np.diff(padded, axis=1)
    rises = np.array([[along[:, :-1], along[:, 1:]], [across[1:], across[:-1]]])  # (x and y, triangles, ...)
    leans = rises / np.sqrt((rises**2).sum(0) + spacing**2)
    columns = {"height": heights.ravel()}
    for name, reach in (("near", NEAR), ("middling", MIDDLING)):
        bend = np.maximum(*(highest(each.max(0), reach) + highest(-each.min(0), reach) for each in leans))
        if not field.repeats:  # beyond its edges the ground runs on level, which no cell shows
            bend[highest(np.pad(np.zeros(np.subtract(heights.shape, 2)), 1, constant_values=1), reach) > 0] = 2
        columns |= {f"{name}_ceiling": highest(heights, reach), f"{name}_bend": BEND_ALLOWANCE * bend}
    return np.pad(constants(layout.Node, heights.size, **columns), (0, -heights.size % 256))
