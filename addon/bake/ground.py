"""The ground that a take was performed on, as a mesh, so that the creature does not walk on air."""

from dataclasses import replace
from itertools import pairwise, product

import bpy
import numpy as np

from ...solver.ground import BOX_FACES, HeightField, Plane
from ...solver.mechanics.posing import Array, unit
from ...solver.take import Take
from ...solver.world import World
from .installing import Changes
from .motion import Motion
from .options import BakeOptions
from .travel import tilt_of

MARGIN = 1.5  # of ground round the path, in the creature's length or height
TILE = 8  # cells along a side; a long take gets only the tiles that it passes
MOST_CELLS = 500_000
COLOUR = (0.33, 0.36, 0.3, 1.0)
_CELL = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])

Shape = tuple[Array, list[list[int]]]  # vertices and faces


def lay_ground(
    changes: Changes,
    placing: Array,
    take: Take,
    motion: Motion,
    begin: float,
    first: int,
    options: BakeOptions,
) -> tuple[list[str], list[str]]:
    """`placing` takes creature space to the world. `motion` starts at `begin` seconds and at frame `first`.
    Returns the new objects' names, and notes."""
    starts = np.ceil((take.time[list(take.worlds)] - begin) * motion.rate).clip(0, len(motion)).astype(int).tolist()
    spells = [
        (_foreign(take, world), start, end)
        for world, (start, end) in zip(take.worlds.values(), pairwise([*starts, len(motion)]), strict=True)
        if start < end
    ]
    spells = [spell for spell in spells if not spell[0].is_plain]
    if not spells or (options.root_motion == "in-place" and tilt_of(take) is None):
        return [], []
    if not options.ground:
        return [], ["The take has ground of its own, which was not added to the scene"]
    names = []
    for world, start, end in spells:
        obj = _new_object(changes, _shapes(world, motion, slice(start, end)), placing)
        if end - start < len(motion):  # the ground changes in mid-take
            _key_visibility(changes, obj, {start - 1: start > 0, start: False, end: end < len(motion)}, first)
        names.append(obj.name)
    return names, [f'Added the take\'s ground as "{name}"' for name in names[:1]]


def _foreign(take: Take, world: World) -> World:
    """Without a ground that was sampled from a mesh of the scene."""
    sampled = (heights for name, heights in take.replay.items() if name.startswith("shot.heights."))
    own = isinstance(world.ground, HeightField) and any(np.array_equal(world.ground.heights, each) for each in sampled)
    return replace(world, ground=None) if own else world


def _shapes(world: World, motion: Motion, frames: slice) -> list[Shape]:
    pivots = np.array([body.pivot for body in motion.creature.bodies])
    margin = MARGIN * max(motion.creature.height, np.ptp(pivots, axis=0).max())
    shapes = [(each.corners, BOX_FACES) for each in world.boxes]
    if isinstance(world.ground, HeightField):
        shapes.append(_field(world.ground, motion.root[frames], margin))
    elif world.ground and world.ground != Plane():
        shapes.append(_plane(world.ground, motion.root[frames], margin))
    return shapes


def _plane(plane: Plane, path: Array, margin: float) -> Shape:
    across = unit(np.cross((0, 0, 1), plane.normal))
    axes = np.array([across, np.cross(plane.normal, across)])
    low, high = (path @ axes.T).min(0) - margin, (path @ axes.T).max(0) + margin
    return (low + _CELL * (high - low)) @ axes, [[0, 1, 2, 3]]


def _field(field: HeightField, path: Array, margin: float) -> Shape:
    """The solver's own triangles, unless there would be too many."""
    spacing = max(field.spacing, margin / 200)
    while True:
        reach = int(np.ceil(margin / (TILE * spacing)))
        passed = np.unique(((path[:, :2] - field.origin) // (TILE * spacing)).astype(int), axis=0)
        tiles = np.unique((passed[:, None] + _square(2 * reach + 1) - reach).reshape(-1, 2), axis=0)
        if len(tiles) * TILE**2 <= MOST_CELLS:
            break
        spacing *= 2
    corners = (tiles[:, None] * TILE + _square(TILE)).reshape(-1, 1, 2) + _CELL
    nodes, cells = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
    places = field.origin + nodes * spacing
    triangles = cells.reshape(-1, 4)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
    return np.c_[places, field.height_at(*places.T)], triangles.tolist()


def _square(side: int) -> Array:
    return np.indices((side, side)).reshape(2, -1).T


def _new_object(changes: Changes, shapes: list[Shape], placing: Array) -> bpy.types.Object:
    """It has no parent, so that it stays behind when the armature object travels."""
    mesh = bpy.data.meshes.new("Ground")
    changes.callback(bpy.data.meshes.remove, mesh)
    firsts = np.cumsum([0, *(len(points) for points, _ in shapes)]).tolist()
    faces = [[first + i for i in face] for first, (_, own) in zip(firsts, shapes, strict=False) for face in own]
    points = np.concatenate([points for points, _ in shapes]) @ placing[:3, :3].T + placing[:3, 3]
    mesh.from_pydata(points.tolist(), [], faces)
    obj = bpy.data.objects.new("Ground", mesh)
    changes.callback(bpy.data.objects.remove, obj)
    obj.color = COLOUR
    bpy.context.scene.collection.objects.link(obj)
    return obj


def _key_visibility(changes: Changes, obj: bpy.types.Object, hidden: dict[int, bool], first: int) -> None:
    for (frame, value), name in product(hidden.items(), ("hide_viewport", "hide_render")):
        setattr(obj, name, value)
        obj.keyframe_insert(name, frame=first + frame)
    changes.callback(bpy.data.actions.remove, obj.animation_data.action)
