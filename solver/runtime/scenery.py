"""Keeps each creature's ground and boxes, and the solids, fluid and scales that they share, in the solver's tables."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..body.creature import Creature
from ..errors import ThewError
from ..fluid import Fluid, Scales
from ..ground import Box, Ground, HeightField, Plane
from ..kernels import layout
from ..kernels.height_fields import MIDDLING, NEAR
from ..kernels.layout import Batch
from ..kernels.solids import SLOTS
from ..kernels.target import WIDTH
from ..mechanics import rotations
from ..mechanics.posing import Array, quaternion_matrix, unit
from ..solids import Solid, checked_set
from ..units import DT
from ..world import World
from .medium_tables import fluid_tables, scale_tables
from .solid_tables import shape_of, solid_tables
from .storage import Storage, Tables, constants

BEND_ALLOWANCE = 1.2  # at an edge the normal lies between its faces', and is made a unit long again


class Scenery:
    def __init__(self, storage: Storage, creature: Creature) -> None:
        self._storage, self._creature, self._unit_length = storage, creature, creature.length_scale
        self.solids: tuple[Solid, ...] = ()
        self.fluid: Fluid | None = None
        self.scales: Scales | None = None
        self._grounds = np.full(storage.count, None, object)
        self._boxes: dict[int, tuple[Box, ...]] = {}
        self._fields: list[HeightField] = []
        self._stocked: list[HeightField] = []
        self._heights: WeakKeyDictionary[HeightField, Array] = WeakKeyDictionary()
        storage.allocate(Batch.boxes, 0)
        self._share_fields()
        self.forget_contacts()
        self._share_medium(fluid_tables(None, creature) | scale_tables(None, creature))

    def forget_contacts(self) -> None:
        """And make room for those of the spheres that the creature has now."""
        self._storage.allocate(Batch.contacts, 2 * len(self._storage.array(Batch.spheres)))
        self._share_solids(self.solids)

    def set_world(self, world: World) -> None:
        """All of it, for every creature. None is lifted out of the ground."""
        everyone = np.arange(self._storage.count)
        self.set_ground(world.ground, everyone)
        self.set_boxes(world.boxes, everyone)
        self.set_solids(world.solids)
        self.set_fluid(world.fluid)
        self.set_scales(world.scales)

    def world_of(self, creature: int) -> World:
        return World(self.ground_of(creature), self.boxes_of(creature), self.solids, self.fluid, self.scales)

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
        if len(boxes) > (before := self._storage.array(Batch.boxes).shape[1]):
            self._storage.resize(Batch.boxes, len(boxes), before)
        rows = np.zeros((self._storage.array(Batch.boxes).shape[1], 15))  # a box of no size is no box
        for row, box in zip(rows, boxes, strict=False):
            row[:3], row[3:6] = np.divide(box.centre, self._unit_length), np.divide(box.size, 2 * self._unit_length)
            row[6:] = quaternion_matrix(unit(box.rotation)).T.ravel()
        self._storage.write(Batch.boxes.centre, rows[:, :3], creatures)
        self._storage.write(Batch.boxes.half_size, rows[:, 3:6], creatures)
        self._storage.write(Batch.boxes.axes, rows[:, 6:], creatures)

    def set_solids(self, solids: Sequence[Solid]) -> None:
        """One set for all creatures. Each meets it at its own `Batch.whole.time`, and has loose props of its own.

        Another set gives the state another shape, so states that were saved before no longer fit.
        """
        if checked_set(solids) != self.solids:
            self._share_solids(tuple(solids))

    def set_fluid(self, fluid: Fluid | None) -> None:
        """One for all creatures, each at its own time. None is empty space."""
        if fluid != self.fluid:
            tables, self.fluid = fluid_tables(fluid, self._creature), fluid
            self._share_medium(tables)

    def set_scales(self, scales: Scales | None) -> None:
        """With scales or without, the state has another shape."""
        if scales != self.scales:
            self.scales = scales
            self._share_medium(scale_tables(scales, self._creature))
            self._storage.allocate(Batch.scales, self._storage.array(Batch.contacts).shape[1] * bool(scales))

    @property
    def props(self) -> tuple[Solid, ...]:
        return tuple(each for each in self.solids if each.mass)

    def prop_poses(self, positions: Array | None = None, turns: Array | None = None) -> Array:
        """(creatures, props, 7): the origin of each prop's own frame, in metres, and its quaternion.

        Given the columns `Batch.props.position` and `.rotation` of other states, it converts those.
        """
        if positions is None or turns is None:
            positions, turns = self._storage.read(Batch.props.position), self._storage.read(Batch.props.rotation)
        centres, turns = np.reshape([shape_of(each).centre for each in self.props], (-1, 3)), unit(turns)
        return np.concatenate(
            [positions.astype(float) * self._unit_length - rotations.rotate(turns, centres), turns], -1
        )

    def _share_medium(self, tables: Tables) -> None:
        for name, table in tables.items():
            self._storage.share(name, table)
        self._storage.allocate(
            Batch.medium_work, len(self._storage.array(Batch.links)) * bool(self.fluid or self.scales)
        )

    def _share_solids(self, solids: tuple[Solid, ...]) -> None:
        storage, tables = self._storage, solid_tables(solids, self._creature)
        for name, table in tables.items():
            storage.share(name, table)
        self.solids, sets, probes = solids, tables[Batch.probe_sets], len(tables[Batch.probes])
        props, on_ground = len(self.props), 2 * len(storage.array(Batch.spheres))
        of_props = probes - int(sets["first_probe"][-props]) if props else 0
        storage.resize(Batch.contacts, on_ground + SLOTS * probes + of_props, on_ground)
        for rows, names in (
            (on_ground + SLOTS * (probes - of_props), [Batch.touches, Batch.pressed]),
            (SLOTS * probes, [Batch.solid_contacts]),
            (len(sets), [Batch.solid_depths]),
            (storage.array(Batch.contacts).shape[1] * bool(self.scales), [Batch.scales]),
            (len(solids), [Batch.solid_work]),
            (2 * len(solids), [Batch.candidates]),
            (SLOTS * bool(solids), [Batch.finds]),
            (props, [Batch.props, Batch.prop_work]),
            ((SLOTS + 1) * of_props + bool(props), [Batch.prop_contacts]),
        ):
            for name in names:
                storage.allocate(name, rows)
        steps = storage.read(Batch.whole.time)[:, 0] / DT
        for index, solid in enumerate(tables[Batch.prop_models]["solid"]):
            first, last, row = tables[Batch.solids][solid][["first_step", "last_step", "first_pose"]]
            poses = tables[Batch.solid_poses][row + (steps.clip(first, last) - first).astype(int)]
            group, lane = np.divmod(np.arange(storage.count), WIDTH)
            storage.view(Batch.props.position)[group, index, :, lane] = poses["position"]
            storage.view(Batch.props.rotation)[group, index, :, lane] = poses["rotation"]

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
