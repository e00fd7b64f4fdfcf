"""All that following needs to know: the keyed poses, and the artist's settings on each of their frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...solver.body.creature import Collider, Creature, Vector
from ...solver.files.schema import from_data, to_data
from ...solver.ground import Plane
from ...solver.mechanics.posing import Array
from ...solver.motion.sketch import Sketch
from ...solver.world import World, world_from

TENSION, ASSIST = 0.8, 0.7  # the defaults
HOLDS_ITS_WEIGHT, SWINGS_ITSELF = 0.2, 0.8  # Tensions from which a joint's muscles do all of each
FASTEST_HIT = 30.0  # m/s
LONGEST_SECONDS = 300.0
_BY_FRAME = ("positions", "turns", "tension", "blend", "assist", "protect", "pin_strengths", "pin_places")


@dataclass(frozen=True)
class Pin:
    bone: str
    body: int
    point: Vector  # in the stance
    to_keys: bool  # which holds its turn as well; otherwise to an object


@dataclass(frozen=True)
class Hit:
    body: int
    row: float  # of the shot's arrays
    change: Vector  # of velocity, in m/s, that it would give the whole creature


@dataclass(frozen=True)
class Plan:
    """What is not an array."""

    action: str  # empty for all that the rig plays
    first_frame: int
    frame_seconds: float
    lead: int = 0  # rows before the first frame: earlier laps of a cycle, in which the body finds its swing
    set_by_hand: tuple[str, ...] = ()  # bodies whose joints must stay as they are
    sized_by_hand: tuple[str, ...] = ()  # muscles whose strength must
    pins: tuple[Pin, ...] = ()
    hits: tuple[Hit, ...] = ()
    padding: tuple[tuple[int, Collider], ...] = ()  # on these bodies; it meets the world, but not the other limbs


@dataclass(frozen=True)
class KeyedShot:
    """Arrays have a row for each frame of the scene, and are in creature space."""

    creature: Creature
    plan: Plan
    positions: Array  # (rows, bodies, 3), as in a `Sketch`
    turns: Array  # (rows, bodies, 4)
    tension: Array  # (rows, bodies): of the joint on which each hangs, from 0, limp, to 1, tight
    blend: Array  # (rows, bodies): from 0, the keys, to 1, the simulation
    assist: Array  # (rows,)
    protect: Array  # (rows,)
    pin_strengths: Array  # (rows, pins)
    pin_places: Array  # (rows, pins, 3): of the objects
    world: World = field(default_factory=lambda: World(Plane()))  # its time starts at the first row

    @property
    def times(self) -> Array:
        return np.arange(len(self.positions)) * self.plan.frame_seconds

    @property
    def sketch(self) -> Sketch:
        return Sketch(self.plan.action, float(self.times[-1]), self.positions, self.turns, self.plan.frame_seconds)

    def padded(self, creature: Creature) -> Creature:
        bodies = list(creature.bodies)
        for body, collider in self.plan.padding:
            bodies[body] = replace(bodies[body], colliders=(*bodies[body].colliders, collider))
        return replace(creature, bodies=tuple(bodies))

    def frame_at(self, seconds: float) -> int:
        return self.plan.first_frame + round(seconds / self.plan.frame_seconds) - self.plan.lead

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _BY_FRAME} | self.world.arrays()

    def values(self) -> dict[str, Any]:
        return {"plan": to_data(self.plan)}


def shot_from(creature: Creature, values: Mapping[str, Any], arrays: Mapping[str, Array]) -> KeyedShot:
    by_frame = {name: arrays[name] for name in _BY_FRAME}
    return KeyedShot(creature, from_data(Plan, values["plan"]), world=world_from(arrays), **by_frame)
