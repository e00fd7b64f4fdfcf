"""What a policy can be told. Each sense fills its rows of `arena.senses` and returns the next free one.

To add one, write its function, name it in SENSES, and give its rows their names in `sense_names`.
"""

from ....solver.kernels.algebra import (
    Vec3,
    circle,
    clamp,
    length,
    smaller,
    splat,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.compiling import inlined, stage, switch
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.surfaces import height_above_ground
from .bearing import foot_place, in_frame
from .cues import turn_from_cue
from .layout import PLACE, Arena

BEATS = (1, 2, 3, 4, 6)  # in a cycle
GROUND_AHEAD = (-0.15, 0.15, 0.35, 0.6, 0.9)  # from each foot's home


@inlined
def _put(arena: Arena, row: int, value: Lanes) -> int:
    arena.senses[row].value = value
    return row + 1


@inlined
def _put_level(arena: Arena, row: int, value: Vec3) -> int:
    return _put(arena, _put(arena, row, value.x), value.y)


@inlined
def _put_vector(arena: Arena, row: int, value: Vec3) -> int:
    return _put(arena, _put_level(arena, row, value), value.z)


@stage
def tilt(arena: Arena, row: int) -> int:
    row = _put_vector(arena, row, in_frame(arena.guide.up, arena.whole.orientation))
    return _put(arena, _put(arena, row, arena.bearing.facing.y), arena.bearing.height)


@stage
def velocities(arena: Arena, row: int) -> int:
    row = _put_vector(arena, row, arena.bearing.velocity)
    row = _put_vector(arena, row, in_frame(arena.link_states[0].motion.angular, arena.guide.frame))
    row = _put_vector(arena, row, in_frame(arena.whole.angular_momentum, arena.guide.frame))
    return _put_level(arena, row, arena.bearing.mean_velocity)


@stage
def joint_angles(arena: Arena, row: int) -> int:
    for index in range(len(arena.axes)):
        if arena.patterns[index].acted:
            row = _put(arena, row, arena.axes[index].angle)
    return row


@stage
def joint_rates(arena: Arena, row: int) -> int:
    for index in range(len(arena.axes)):
        if arena.patterns[index].acted:
            row = _put(arena, row, arena.axes[index].speed)
    return row


@stage
def last_action(arena: Arena, row: int) -> int:
    for index in range(len(arena.actions)):
        row = _put(arena, row, arena.actions[index].smoothed)
    return row


@stage
def feet(arena: Arena, row: int) -> int:
    for index in range(len(arena.feet)):
        foot = arena.feet[index]
        row = _put_vector(arena, row, vector(foot.position.x, foot.position.y, smaller(foot.height, 0.3)))
    return row


@stage
def contacts(arena: Arena, row: int) -> int:
    for index in range(len(arena.feet)):
        load = arena.feet[index].load * len(arena.feet)
        row = _put(arena, row, load / (load + 1.0))
    return row


@stage
def ground_forces(arena: Arena, row: int) -> int:
    for index in range(len(arena.feet)):
        row = _put_vector(arena, row, arena.feet[index].force)
    return row


@stage
def joint_forces(arena: Arena, row: int) -> int:
    for index in range(1, len(arena.links)):
        row = _put_vector(arena, row, in_frame(arena.link_states[index].joint_force, arena.guide.frame))
    return row


@stage
def muscle_state(arena: Arena, row: int) -> int:
    for index in range(len(arena.muscles)):
        row = _put(arena, row, arena.muscles[index].activation)
    return row


@stage
def clock(arena: Arena, row: int) -> int:
    running = splat(1.0) if arena.rules.orders == PLACE else arena.guide.stepping
    for index in range(len(arena.feet)):
        sine, cosine = circle(arena.feet[index].phase)
        row = _put_vector(arena, row, vector(sine * running, cosine * running, arena.feet[index].swing))
    return row


@stage
def order(arena: Arena, row: int) -> int:
    guide = arena.guide
    row = _put_vector(arena, row, vector(guide.speed, guide.sideways, guide.turning))
    return _put_vector(arena, row, vector(guide.stepping, guide.duty, arena.episode.crouch))


@stage
def gait(arena: Arena, row: int) -> int:
    """Which gait the clock keeps: how nearly the legs of each side, and of each end, step together."""
    sides, ends = zero_vector(), zero_vector()
    for index in range(len(arena.feet)):
        home = arena.legs[index].home
        sine, cosine = circle(arena.feet[index].footfall)
        beat = vector(sine, cosine, 0.0) * (1 / len(arena.feet))
        sides, ends = sides + where(home.y > 0.0, beat, -beat), ends + where(home.x > 0.0, beat, -beat)
    return _put_vector(arena, row, vector(length(sides), length(ends), arena.guide.cadence))


@stage
def weight_target(arena: Arena, row: int) -> int:
    now, soon = arena.guide.weight - arena.bearing.place, arena.order.weight - arena.bearing.place
    return _put_level(arena, _put_level(arena, row, now), soon)


@stage
def foot_targets(arena: Arena, row: int) -> int:
    for index in range(len(arena.feet)):
        foot, place = arena.feet[index], foot_place(arena, index)
        now, soon = foot.guide - place, foot.goal - place
        row = _put_level(arena, _put_level(arena, row, now), soon)
    return row


@stage
def ground(arena: Arena, row: int) -> int:
    """The ground's height along each leg's path, against its mean under the feet."""
    for index in range(len(arena.feet)):
        home = arena.legs[index].home
        for ahead in GROUND_AHEAD:
            point = arena.whole.root_to_centre + arena.guide.frame @ vector(home.x + ahead, home.y, 0.0)
            rise = arena.bearing.height - height_above_ground(arena, point)
            row = _put(arena, row, where(abs(rise) < 1e-4, 0.0, clamp(rise, -1.0, 1.0)))
    return row


@stage
def wall(arena: Arena, row: int) -> int:
    """Which way it would fall."""
    return _put_vector(arena, row, in_frame(arena.whole.gravity, arena.guide.frame))


@stage
def body_contacts(arena: Arena, row: int) -> int:
    for index in range(len(arena.bodies)):
        load = length(arena.bodies[index].ground_force) * 5.0
        row = _put(arena, row, load / (load + 1.0))
    return row


@stage
def slack(arena: Arena, row: int) -> int:
    return _put(arena, row, arena.episode.slack)


@stage
def reference(arena: Arena, row: int) -> int:
    """How far the motion that it follows has got, what it asks for, and how far it is from that."""
    cue, whole = arena.cue, arena.whole
    for beats in BEATS:
        sine, cosine = circle(cue.phase * beats)
        row = _put_level(arena, row, vector(sine, cosine, 0.0))
    turn = turn_from_cue(arena)
    row = _put_vector(arena, row, where(turn.w < 0.0, -turn.v, turn.v))
    row = _put_vector(arena, row, arena.bearing.drift + vector(0.0, 0.0, arena.bearing.height - cue.height))
    row = _put_vector(arena, row, whole.velocity - cue.velocity)
    row = _put_vector(arena, row, whole.angular_momentum - cue.momentum)
    row = _put_vector(arena, row, vector(cue.velocity.z, cue.airborne, cue.over))
    for index in range(len(arena.feet)):
        row = _put(arena, row, arena.feet[index].swing)
    return row


@stage
def joint_errors(arena: Arena, row: int) -> int:
    for index in range(len(arena.axes)):
        if arena.patterns[index].acted:
            row = _put(arena, row, arena.axes[index].angle - arena.cue_angles[index].value)
    return row


@stage
def leap(arena: Arena, row: int) -> int:
    return _put(arena, _put(arena, row, arena.cue.goal_height), arena.cue.goal_distance)


SENSES = (
    tilt,
    velocities,
    joint_angles,
    joint_rates,
    last_action,
    feet,
    contacts,
    ground_forces,
    joint_forces,
    muscle_state,
    clock,
    order,
    gait,
    weight_target,
    foot_targets,
    ground,
    wall,
    body_contacts,
    slack,
    reference,
    joint_errors,
    leap,
)
sense = switch(SENSES)
