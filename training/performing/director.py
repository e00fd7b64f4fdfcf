"""Applies one frame of a shot's directions to a creature: its strength, its world, and where it is to go."""

import math
from typing import Any

import numpy as np

from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ...solver.runtime.stepper import Stepper
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from ..tasks.task import Order
from . import steering
from .piloting import Pilot
from .shot import AHEAD, AS_TRAINED, CHASE, FOLLOW, GAITS, Shot, home_body, muscle_groups

SPARING = 0.65  # how far it draws up a leg with no strength while standing on it, in the lifts of a step

# What a creature does of itself, and no longer does when it is limp.
_DRIVES = (
    Batch.muscles.excitation,
    Batch.axes.reflex_stiffness,
    Batch.axes.reflex_damping,
    Batch.motors.torque,
    Batch.motors.speed_strength,
    Batch.bodies.grip,
)


class Director:
    """Make it once the creature is at its start, facing `heading` radians. A ragdoll has no environment."""

    def __init__(self, stepper: Stepper, environment: Environment | None, groups: tuple[str, ...], heading: float):
        self._stepper, self._environment, self._heading = stepper, environment, heading
        self._storage = storage = environment.storage if environment else stepper.storage
        creature = stepper.creature
        # A group that the shot does not name gets the plain value, which is put after the others.
        self._group_of = np.array(
            [groups.index(name) if name in groups else -1 for name in muscle_groups(creature)], int
        )
        homes = [home_body(creature, muscle).name for muscle in creature.muscles]
        self._leg_muscles = [np.isin(homes, leg.bodies) for leg in creature.legs]
        self._usual_speeds = environment.context.usual_speeds() if environment else {}
        self._route: tuple[int, Array] | None = None  # of the path that was last followed, with its key
        self._world = {"gravity": Batch.whole.gravity, "friction": Batch.whole.friction}
        self._plain = {name: storage.read(column) for name, column in self._world.items()}
        self._drives = [(column, storage.read(column)) for column in _DRIVES]
        self._pilot = Pilot(environment, heading) if environment and environment.controller.stroke else None
        if environment and heading:
            for column in (TaskBatch.order.heading, TaskBatch.reference.heading):
                storage.write(column, heading / math.tau % 1)

    def direct(
        self, shot: Shot, cue: Any, before: Any, steered: steering.Steering, base_strength: Array
    ) -> steering.Steering:
        """`before` and `steered` are those of the last step. `base_strength` is each muscle's, before any key."""
        self.set_body_and_world(cue, base_strength)
        if self._environment and "speed" in self._environment.orders.directions:
            steered = self._travel(self._environment, shot, cue, before, steered)
            self._favour_weak_legs(cue)
        self._storage.fill_spare_lanes()
        return steered

    def set_body_and_world(self, cue: Any, base_strength: Array, tone: Array | float = 1.0) -> None:
        """`tone` scales what it does of itself, for all creatures or for each."""
        write = self._storage.write
        for name, column in self._world.items():
            write(column, self._plain[name] * cue[name])
        self._storage.view(Batch.bodies.push)[:, 0] = cue["shove"][:, None]
        write(Batch.whole.pushed, cue["shove"].any())
        write(Batch.muscles.strength, base_strength * np.append(cue["strength"], 1)[self._group_of])
        added = np.append(cue["activation"], 0)[self._group_of]
        tone = np.reshape(tone, (-1, 1)) * (not cue["limp"])
        for column, plain in self._drives:
            write(column, tone * plain + (added if column is Batch.muscles.excitation else 0))

    def _favour_weak_legs(self, cue: Any) -> None:
        """A lame animal spares its bad leg. Only the pattern that its reflexes aim at is changed."""
        if not (self._leg_muscles and cue["favouring"] and (cue["strength"] < 1).any()) or cue["limp"]:
            return
        strength = np.append(cue["strength"], 1)[self._group_of].clip(0, 1)
        weakness = np.array([1 - strength[own].mean() if own.any() else 0 for own in self._leg_muscles])
        standing = 1 - self._storage.read(TaskBatch.foot_references.swing)[0]
        drawn_up = SPARING * cue["favouring"] * (weakness - weakness.min()) * standing
        patterns, angles = (
            self._storage.array(TaskBatch.patterns),
            self._storage.read(TaskBatch.joint_references.target),
        )
        self._storage.write(TaskBatch.joint_references.target, angles + patterns["lift"] * drawn_up[patterns["leg"]])

    def _travel(
        self, environment: Environment, shot: Shot, cue: Any, before: Any, steered: steering.Steering
    ) -> steering.Steering:
        units, way = self._stepper.units, cue["travel"]
        gait = GAITS[cue["gait"]] if GAITS[cue["gait"]] in self._usual_speeds else None
        speed = None if np.isnan(cue["speed"]) else float(cue["speed"])
        if way == AS_TRAINED:
            if before["travel"] != AS_TRAINED:
                self._storage.write(TaskBatch.episode.steps_to_order, 0)
            return steering.Steering()
        if self._pilot:
            goes_on = (way, cue["path"]) == (before["travel"], before["path"])
            return self._pilot.direct(shot, cue, steered if goes_on else steering.Steering())
        if way == AHEAD:
            heading = math.degrees(self._heading) + float(cue["heading"])
            environment.direct(Order(speed, None if speed == 0 else gait, heading))
            return steering.Steering()
        wanted = (
            abs(self._usual_speeds.get(gait or "", min(self._usual_speeds.values())) if speed is None else speed)
            / units.speed
        )
        place, facing = (
            complex(*self._stepper.centres()[0, :2]),
            self._storage.read(TaskBatch.reference.heading).item() * math.tau,
        )
        steered = steered if (way, cue["path"]) == (before["travel"], before["path"]) else steering.Steering()
        if way == FOLLOW and (key := int(cue["path"])):
            if not self._route or self._route[0] != key:
                self._route = key, steering.route_of(shot.paths[key] / units.length)
            steered = steering.follow(steered, self._route[1], place, facing, wanted, environment.task.sideways > 0)
        elif way == CHASE:
            target = complex(*cue["target"]) / units.length
            steered = steering.chase(steered, target, place, facing, wanted, cue["gap"] / units.length)
        else:
            steered = steering.Steering(heading=facing)
        gait = gait if steered.speed > 0.6 * wanted else None  # it drops to a walk as it slows
        heading = math.degrees(steered.heading)
        environment.direct(Order(steered.speed * units.speed, gait, heading, steered.sideways * units.speed))
        return steered
