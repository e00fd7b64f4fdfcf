"""The terms that a task can charge for. A step's reward is exp(-sum of weight x cost), so it is never negative.

Each cost is zero at best. To add one, write its function and name it in COSTS.
"""

from ....solver.kernels.algebra import (
    clamp,
    conjugate,
    exp,
    larger,
    length,
    smaller,
    splat,
    sqrt,
    square,
    vector,
    where,
)
from ....solver.kernels.compiling import stage, switch
from ....solver.kernels.lanes import Lanes
from .bearing import foot_place, gentle, in_frame, level, squared
from .layout import Arena
from .move_costs import MOVE_COSTS, thrash

SCUFF_HEIGHT = 0.025


@stage
def speed(arena: Arena, legs: int) -> Lanes:
    """Going at another velocity than ordered; mostly over a stride, as it must vary within one."""
    guide, bearing = arena.guide, arena.bearing
    wanted = vector(guide.speed, guide.sideways, 0.0)
    error = squared(level(bearing.velocity) - wanted) * 0.3 + squared(bearing.mean_velocity) * 0.7
    return gentle(error / square(0.3 + length(wanted) * 0.5), 0.1)


@stage
def heading(arena: Arena, legs: int) -> Lanes:
    facing = arena.bearing.facing
    return gentle(square(facing.y) + square(smaller(facing.x, 0.0)) * 4.0, 0.1)


@stage
def tilt(arena: Arena, legs: int) -> Lanes:
    """The trunk leaning away from how it stands."""
    total, lean = splat(0.0), arena.rules.lean * arena.guide.running
    unturn = conjugate(arena.guide.frame)
    for index in range(len(arena.roles)):
        rotation = unturn * arena.link_states[arena.body_shapes[index].link].rotation
        total += (square(rotation.v.x) + square(rotation.v.y - rotation.w * lean * 0.5)) * arena.roles[index].trunk
    return gentle(total * 4.0, 0.1)


@stage
def height(arena: Arena, legs: int) -> Lanes:
    """Sagging, or standing on tiptoe. Strides take some height, and so does an asked-for crouch."""
    rules, guide = arena.rules, arena.guide
    crouch = (rules.crouch + arena.episode.crouch) * rules.lift
    sunk = rules.stance_centre.z - crouch - arena.bearing.height
    too_low = larger(sunk - smaller(abs(guide.speed), 0.6) * 0.1, 0.0)
    too_high = where(rules.crouch > 0.0, smaller(sunk, 0.0), smaller(sunk + 0.02, 0.0) * (1.0 - guide.stepping))
    return gentle(square(too_low + too_high), 0.02)


@stage
def footfalls(arena: Arena, legs: int) -> Lanes:
    """Weight on a foot that should swing, or a foot in the air that should stand."""
    total, duty = splat(0.0), arena.guide.duty
    for index in range(legs):
        foot = arena.feet[index]
        down = smaller(foot.load * (legs * 6.0), 1.0)
        settled = clamp(smaller(foot.phase, duty - foot.phase) * 15.0, 0.0, 1.0)
        stands = where(foot.swing > 1e-3, 0.0, 1.0 + (settled - 1.0) * arena.guide.stepping)
        total += smaller(foot.swing * 2.0, 1.0) * down + stands * (1.0 - down) * smaller(0.5 + foot.height * 25.0, 1.5)
    return total * (1 / max(legs, 1))


@stage
def lift(arena: Arena, legs: int) -> Lanes:
    """A swinging foot that is too low, or far too high."""
    total = splat(0.0)
    for index in range(legs):
        foot = arena.feet[index]
        wanted, found = foot.swing * arena.guide.lift * 0.7, foot.height / arena.rules.lift
        total += (
            square(larger(wanted - found, 0.0)) + gentle(square(larger(found - wanted * 2.0 - 0.2, 0.0)), 0.3) * 0.3
        )
    return total * (1 / max(legs, 1))


@stage
def slip(arena: Arena, legs: int) -> Lanes:
    """Sliding under load."""
    total = splat(0.0)
    for index in range(len(arena.bodies)):
        total += arena.bodies[index].rubbing
    return total


@stage
def scuff(arena: Arena, legs: int) -> Lanes:
    """A foot moving along just over the ground, which looks like sliding too."""
    total = splat(0.0)
    for index in range(legs):
        foot = arena.feet[index]
        total += sqrt(foot.glide) * exp(-square(larger(foot.height, 0.0) * (1 / SCUFF_HEIGHT)))
    return total * (1 / max(legs, 1)) / (0.3 + abs(arena.guide.speed) * 0.5)


@stage
def posture(arena: Arena, legs: int) -> Lanes:
    """Joints straying from the stance, or from the stepping pattern."""
    total = splat(0.0)
    for index in range(len(arena.axes)):
        total += square(arena.axes[index].angle - arena.pattern_angles[index].value) * arena.patterns[index].poise
    return total


@stage
def effort(arena: Arena, legs: int) -> Lanes:
    total = splat(0.0)
    for index in range(len(arena.muscles)):
        total += square(arena.muscles[index].activation)
    return total * (1 / max(len(arena.muscles), 1))


@stage
def twitch(arena: Arena, legs: int) -> Lanes:
    """Changing its mind from one step to the next."""
    total = splat(0.0)
    for index in range(len(arena.actions)):
        total += square(arena.actions[index].given - arena.actions[index].last)
    return total * (1 / max(len(arena.actions), 1))


@stage
def fidget(arena: Arena, legs: int) -> Lanes:
    """Moving its joints while it should stand."""
    total = splat(0.0)
    for index in range(len(arena.axes)):
        total += square(arena.axes[index].speed)
    return gentle(total * (1 / max(len(arena.axes), 1)), 0.1) * (1.0 - arena.guide.stepping)


@stage
def limits(arena: Arena, legs: int) -> Lanes:
    """Leaning on joint limits."""
    total = splat(0.0)
    for index in range(len(arena.axes)):
        total += arena.axes[index].stop_torque
    return smaller(total, 1.0)


@stage
def impact(arena: Arena, legs: int) -> Lanes:
    """Loading a foot suddenly."""
    total = splat(0.0)
    for index in range(legs):
        foot = arena.feet[index]
        total += square(larger((foot.load - foot.last_load) * (legs * arena.guide.duty) - 0.7, 0.0))
    return gentle(total * (1 / max(legs, 1)), 0.5)


@stage
def head(arena: Arena, legs: int) -> Lanes:
    """The head turning about, or bobbing."""
    motion = arena.link_states[arena.rules.head].motion
    bobbing = in_frame(motion.linear, arena.guide.frame) - level(arena.bearing.velocity)
    return gentle(squared(motion.angular) + squared(bobbing) * 4.0, 0.3)


@stage
def bump(arena: Arena, legs: int) -> Lanes:
    """Limbs knocking together, or anything but a foot or a tail on the ground."""
    total, dragging = splat(0.0), 2.0 * (1.0 - arena.cue.lying)
    for index in range(len(arena.bodies)):
        body = arena.bodies[index]
        total += length(body.self_force) * 0.5 + length(body.ground_force) * arena.roles[index].drags * dragging
    return smaller(total, 1.0)


@stage
def weight_target(arena: Arena, legs: int) -> Lanes:
    return gentle(squared(arena.bearing.place - arena.guide.weight), 0.02)


@stage
def foot_targets(arena: Arena, legs: int) -> Lanes:
    """Feet away from where they were put, or from the way to their targets."""
    total = splat(0.0)
    for index in range(legs):
        total += squared(foot_place(arena, index) - arena.feet[index].guide)
    return gentle(total, 0.03)


COSTS = (
    speed,
    heading,
    tilt,
    height,
    footfalls,
    lift,
    slip,
    scuff,
    posture,
    effort,
    twitch,
    fidget,
    limits,
    impact,
    head,
    bump,
    weight_target,
    foot_targets,
    *MOVE_COSTS,
)
POLISHING = (slip, scuff, effort, twitch, fidget, limits, impact, head, thrash)  # these can wait until it stays up
cost = switch(COSTS)
