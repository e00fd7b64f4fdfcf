"""A take made by formula: a two-legged creature whose speed, stride and slip are known."""

import numpy as np

from thew.solver.body.creature import Axis, Body, Collider, Creature, Joint, Leg, Muscle, PathPoint
from thew.solver.take import Take

SPEED, STRIDE_SECONDS, RATE = 1.0, 0.5, 100


def stepper():
    def body(name, parent, centre, radius):
        joint = Joint("driven", (Axis((0.0, 1.0, 0.0), (-1.0, 1.0)),)) if parent else None
        inertia = (0.1, 0.1, 0.1, 0.0, 0.0, 0.0)
        return Body(name, parent, centre, 5.0, centre, inertia, joint, (Collider(centre, centre, radius),))

    trunk = body("trunk", None, (0.0, 0.0, 0.8), 0.2)
    feet = body("left", "trunk", (0.0, 0.2, 0.1), 0.1), body("right", "trunk", (0.0, -0.2, 0.1), 0.1)
    paths = [(PathPoint("trunk", trunk.centre), PathPoint(foot.name, foot.centre)) for foot in feet]
    return Creature(
        "Stepper",
        1.0,
        (trunk, *feet),
        muscles=tuple(Muscle(path[1].body, path, 100.0, 0.5) for path in paths),
        legs=tuple(Leg(foot.name, (foot.name,), (foot.name,)) for foot in feet),
        mirror_bodies=(("left", "right"),),
    )


def stepping(seconds=3.0, left_slip=0.0, activation=0.0):
    """Each foot is down for half of the stride; the left one slides forward at `left_slip` m/s meanwhile."""
    creature, time = stepper(), np.arange(round(seconds * RATE)) / RATE
    positions = np.tile([body.pivot for body in creature.bodies], (len(time), 1, 1))
    positions[:, 0, 0] = SPEED * time
    contacts = np.zeros((len(time), 3))
    for foot, lag, slip in ((1, 0.001, left_slip), (2, 0.501, 0.0)):
        strides, phase = np.divmod(time / STRIDE_SECONDS + lag, 1)
        swing = np.clip(2 * phase - 1, 0, 1)
        slid = slip * STRIDE_SECONDS * np.minimum(phase, 0.5) * (1 - swing)
        positions[:, foot, 0] = SPEED * STRIDE_SECONDS * (strides - lag + 0.25 + swing**2 * (3 - 2 * swing)) + slid
        positions[:, foot, 2] += 0.1 * np.sin(np.pi * swing)
        contacts[:, foot] = 147.0 * (phase < 0.5)
    rotations = np.tile([1.0, 0, 0, 0], (len(time), 3, 1))
    return Take(creature, time, positions, rotations, np.full((len(time), 2), activation), contacts, "walk")
