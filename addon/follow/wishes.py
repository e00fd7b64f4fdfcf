"""What the artist asks of a follow, from the panel's settings or from a command's options, as a shot for the engine."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import bpy
import numpy as np

from ...solver.errors import ThewError, listed, matching
from ...solver.fluid import Fluid
from ...solver.ground import Plane
from ...solver.mechanics.posing import Array, unit
from ...solver.world import World
from ...training.following.shot import ASSIST, TENSION, Hit, KeyedShot, Pin, Plan
from ..anatomy.geometry import as_vector, transformed
from ..bake.history import active_fcurves
from ..rig.fluids import read_fluid
from ..rig.scratch import Scratch
from ..rig.solids import chosen_solids, read_solids
from ..settings.physics import physics_of
from .casting import Cast, Keys

ByFrame = Array | float


@dataclass
class Wishes:
    """Each number is one for all of the keys' rows, or one for each."""

    tension: list[tuple[str, ByFrame]] = field(default_factory=list)  # by group; "" is all, and a later one overrules
    blend: list[tuple[str, ByFrame]] = field(default_factory=list)
    whole_blend: ByFrame = 1.0
    assist: ByFrame = ASSIST
    limp: ByFrame = 0.0
    protect: ByFrame = 0.0
    pins: list[tuple[str, bpy.types.Object | None, ByFrame]] = field(default_factory=list)  # bone, object, strength
    hits: list[tuple[str, int, Array]] = field(default_factory=list)  # bone, frame, m/s in creature space
    fluid: Fluid | None = None


def stored_wishes(armature: bpy.types.Object, cast: Cast, keys: Keys) -> Wishes:
    scene = bpy.context.scene
    settings = physics_of(armature, scene)
    fluid = read_fluid(armature, scene, cast.from_world(keys), keys.rows, 1 / keys.frame_seconds)
    if settings is None:
        return Wishes(fluid=fluid)
    curves = {each.data_path: each for each in active_fcurves(scene) if not (each.mute or each.is_empty)}

    def of(holder: bpy.types.PropertyGroup, name: str) -> ByFrame:
        curve = curves.get(holder.path_from_id(name))
        return np.clip([curve.evaluate(frame) for frame in keys.rows], 0, 1) if curve else float(getattr(holder, name))

    to_creature = cast.from_world(keys)[:3, :3]
    return Wishes(
        [(part.name, of(part, "tension")) for part in settings.parts if cast.has_group(part.name)],
        [(part.name, of(part, "blend")) for part in settings.parts if cast.has_group(part.name)],
        of(settings, "blend"),
        of(settings, "assist"),
        of(settings, "limp"),
        of(settings, "protect"),
        [(pin.bone, pin.target, of(pin, "strength")) for pin in settings.pins if pin.bone],
        [
            (hit.bone, hit.frame, hit.strength * unit(to_creature @ np.array(hit.arrow.matrix_world)[:3, 2]))
            for hit in settings.hits
            if hit.bone and hit.arrow and hit.arrow.users_scene
        ],
        fluid,
    )


def keyed_shot(cast: Cast, keys: Keys, wishes: Wishes, world: World | None = None) -> tuple[KeyedShot, list[str]]:
    """The shot, and warnings of whatever it leaves out."""
    creature, sketch, rows = cast.creature, cast.sketch(keys), len(keys.poses)

    def by_frame(value: ByFrame) -> Array:
        values = np.array(np.broadcast_to(value, rows), float)
        values[: keys.lead] = values[keys.lead]
        return values

    def by_body(groups: list[tuple[str, ByFrame]], default: float) -> Array:
        values = np.full((rows, len(creature.bodies)), default)
        for group, value in groups:
            values[:, cast.group(group) if group else slice(None)] = by_frame(value)[:, None]
        return values

    limp = by_frame(wishes.limp)
    limp[: keys.lead] = 0  # it falls from its first frame, and not before
    pins = tuple(_pin(cast, bone, target) for bone, target, _ in wishes.pins)
    hits = [
        Hit(cast.body_of(bone), keys.lead + frame - keys.frames[0], as_vector(change))
        for bone, frame, change in wishes.hits
        if frame in keys.frames[:-1]
    ]
    missed = [bone for bone, frame, _ in wishes.hits if frame not in keys.frames[:-1]]
    plan = Plan(
        keys.name,
        keys.frames[0],
        keys.frame_seconds,
        keys.lead,
        cast.set_by_hand,
        cast.sized_by_hand,
        pins,
        tuple(hits),
        cast.padding,
    )
    tension = by_body(wishes.tension, TENSION) * (1 - limp[:, None])
    tension[: keys.lead] = np.where(tension[: keys.lead].any(), tension[: keys.lead], TENSION)
    shot = KeyedShot(
        creature,
        plan,
        sketch.positions,
        sketch.turns,
        tension,
        by_body(wishes.blend, 1.0) * by_frame(wishes.whole_blend)[:, None],
        by_frame(wishes.assist),
        by_frame(wishes.protect),
        np.reshape([by_frame(strength) for *_, strength in wishes.pins], (-1, rows)).T,
        transformed(cast.from_world(keys), _places([target for _, target, _ in wishes.pins], keys)),
        replace(world or World(Plane()), fluid=wishes.fluid),
    )
    outside = f"The hit on {listed(missed)} is outside frames {keys.frames[0]} to {keys.frames[-2]}, so it never lands"
    return shot, [outside] * bool(missed)


def solid_objects(armature: bpy.types.Object, names: Iterable[str] = ()) -> list[bpy.types.Object]:
    """A chosen ground is one of them."""
    ground, scene = armature.thew_direct.ground, bpy.context.scene
    return chosen_solids(scene, armature, [*names, *([ground.name] if ground and ground.name in scene.objects else [])])


def read_world(
    armature: bpy.types.Object, solids: list[bpy.types.Object], cast: Cast, keys: Keys
) -> tuple[World, list[str]]:
    """With no floor if one of the solids is the chosen ground."""
    found = read_solids(solids, cast.from_world(keys), keys.rows, 1 / keys.frame_seconds)
    return World(None if armature.thew_direct.ground in solids else Plane(), solids=found.solids), list(found.notes)


def named_object(name: str) -> bpy.types.Object:
    objects = bpy.context.scene.objects
    return objects[matching("object", name, objects.keys())]


def _pin(cast: Cast, bone: str, target: bpy.types.Object | None) -> Pin:
    body = cast.body_of(bone)
    return Pin(bone, body, cast.creature.bodies[body].centre, target is None)


def _places(objects: list[bpy.types.Object | None], keys: Keys) -> Array:
    """(rows, objects, 3), in the world."""
    places = np.zeros((len(keys.rows), len(objects), 3))
    if any(objects):
        with Scratch() as scratch:
            copies, graph = {i: scratch.copy(each) for i, each in enumerate(objects) if each}, scratch.graph
            for row, frame in enumerate(keys.rows):
                scratch.go_to(frame)
                for index, copy in copies.items():
                    places[row, index] = copy.evaluated_get(graph).matrix_world.translation
    if not np.isfinite(places).all():
        raise ThewError("the object of a pin has a place that is not a finite number")
    return places
