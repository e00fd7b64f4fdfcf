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
    where,
)
from ....solver.kernels.compiling import stage, switch
from ....solver.kernels.lanes import Lanes
from .clambering import hold_places, holding
from .layout import TaskBatch
from .measuring import foot_place, horizontal, huber, in_frame, squared
from .move_costs import MOVE_COSTS, skid, thrash
from .stride_terms import STRIDE_COSTS, exertion
from .stroking import STROKE_COSTS

SCUFF_HEIGHT = 0.025


@stage
def speed(batch: TaskBatch, legs: int) -> Lanes:
    """Going at another velocity than ordered; mostly over a stride, as it must vary within one."""
    measured, wanted = batch.measured, horizontal(batch.reference.velocity)
    error = squared(horizontal(measured.velocity - batch.reference.sway) - wanted) * 0.3
    error += squared(measured.velocity_error) * 0.7
    return huber(error / square(0.3 + length(wanted) * 0.5), 0.1)


@stage
def heading(batch: TaskBatch, legs: int) -> Lanes:
    facing = batch.measured.facing
    return huber(square(facing.y) + square(smaller(facing.x, 0.0)) * 4.0, 0.1)


@stage
def tilt(batch: TaskBatch, legs: int) -> Lanes:
    """The trunk leaning away from how it stands."""
    total, lean = splat(0.0), batch.settings.lean * batch.gait.running
    unturn = conjugate(batch.reference.heading_frame)
    for index in range(len(batch.roles)):
        rotation = unturn * batch.link_states[batch.body_shapes[index].link].rotation
        total += (square(rotation.v.x) + square(rotation.v.y - rotation.w * lean * 0.5)) * batch.roles[index].trunk
    return huber(total * 4.0, 0.1)


@stage
def height(batch: TaskBatch, legs: int) -> Lanes:
    """Sagging, or standing on tiptoe. Strides take some height, and so does an asked-for crouch."""
    settings, reference, gait = batch.settings, batch.reference, batch.gait
    sunk = reference.height - batch.measured.height
    too_low = larger(sunk - smaller(abs(reference.velocity.x), 0.6) * 0.1, 0.0)
    too_high = where(settings.crouch > 0.0, smaller(sunk, 0.0), smaller(sunk + 0.02, 0.0) * (1.0 - gait.stepping))
    return huber(square(too_low + too_high), 0.02)


@stage
def footfalls(batch: TaskBatch, legs: int) -> Lanes:
    """Weight on a foot that should swing, or a foot in the air that should stand."""
    total, duty = splat(0.0), batch.gait.duty
    for index in range(legs):
        foot, wanted = batch.feet[index], batch.foot_references[index]
        down = smaller(foot.load * (legs * 6.0), 1.0)
        settled = clamp(smaller(wanted.phase, duty - wanted.phase) * 15.0, 0.0, 1.0)
        stands = where(wanted.swing > 1e-3, 0.0, 1.0 + (settled - 1.0) * batch.gait.stepping)
        hovering = (1.0 - down) * smaller(0.5 + foot.height * 25.0, 1.5)
        total += smaller(wanted.swing * 2.0, 1.0) * down + stands * hovering
    return total * (1 / max(legs, 1)) * (1.0 - batch.reference.rolling)


@stage
def lift(batch: TaskBatch, legs: int) -> Lanes:
    """A swinging foot that is too low, or far too high."""
    total = splat(0.0)
    for index in range(legs):
        wanted = batch.foot_references[index].swing * batch.gait.lift * 0.7
        found = batch.feet[index].height / batch.tuning.lift
        total += square(larger(wanted - found, 0.0)) + huber(square(larger(found - wanted * 2.0 - 0.2, 0.0)), 0.3) * 0.3
    return total * (1 / max(legs, 1))


@stage
def slip(batch: TaskBatch, legs: int) -> Lanes:
    """Sliding under load."""
    total = splat(0.0)
    for index in range(len(batch.bodies)):
        total += batch.bodies[index].rubbing
    return total


@stage
def scuff(batch: TaskBatch, legs: int) -> Lanes:
    """A foot moving along just over the ground, which looks like sliding too."""
    total = splat(0.0)
    for index in range(legs):
        foot = batch.feet[index]
        total += sqrt(foot.glide) * exp(-square(larger(foot.height, 0.0) * (1 / SCUFF_HEIGHT)))
    return total * (1 / max(legs, 1)) / (0.3 + abs(batch.reference.velocity.x) * 0.5)


@stage
def posture(batch: TaskBatch, legs: int) -> Lanes:
    """Joints straying from the stance, or from the stepping pattern."""
    total = splat(0.0)
    for index in range(len(batch.axes)):
        total += square(batch.axes[index].angle - batch.joint_references[index].target) * batch.patterns[index].poise
    return total


@stage
def effort(batch: TaskBatch, legs: int) -> Lanes:
    total = splat(0.0)
    for index in range(len(batch.muscles)):
        total += square(batch.muscles[index].activation)
    return total * (1 / max(len(batch.muscles), 1))


@stage
def twitch(batch: TaskBatch, legs: int) -> Lanes:
    """Changing its mind from one step to the next."""
    total = splat(0.0)
    for index in range(len(batch.actions)):
        total += square(batch.actions[index].given - batch.actions[index].last)
    return total * (1 / max(len(batch.actions), 1))


@stage
def fidget(batch: TaskBatch, legs: int) -> Lanes:
    """Moving its joints while it should stand."""
    total = splat(0.0)
    for index in range(len(batch.axes)):
        total += square(batch.axes[index].speed)
    return huber(total * (1 / max(len(batch.axes), 1)), 0.1) * (1.0 - batch.gait.stepping)


@stage
def limits(batch: TaskBatch, legs: int) -> Lanes:
    """Leaning on joint limits."""
    total = splat(0.0)
    for index in range(len(batch.axes)):
        total += batch.axes[index].stop_torque
    return smaller(total, 1.0)


@stage
def impact(batch: TaskBatch, legs: int) -> Lanes:
    """Loading a foot suddenly."""
    total = splat(0.0)
    for index in range(legs):
        foot = batch.feet[index]
        total += square(larger((foot.load - foot.last_load) * (legs * batch.gait.duty) - 0.7, 0.0))
    return huber(total * (1 / max(legs, 1)), 0.5)


@stage
def head(batch: TaskBatch, legs: int) -> Lanes:
    """The head turning about, or bobbing."""
    motion = batch.link_states[batch.settings.head].motion
    bobbing = in_frame(motion.linear, batch.reference.heading_frame) - horizontal(batch.measured.velocity)
    return huber(squared(motion.angular) + squared(bobbing) * 4.0, 0.3)


@stage
def bump(batch: TaskBatch, legs: int) -> Lanes:
    """Limbs knocking together, or anything but a foot or a tail on the ground."""
    total, dragging = splat(0.0), 2.0 * (1.0 - batch.reference.lying)
    for index in range(len(batch.bodies)):
        body = batch.bodies[index]
        total += length(body.self_force) * 0.5 + length(body.ground_force) * batch.roles[index].drags * dragging
    return smaller(total, 1.0)


@stage
def weight_target(batch: TaskBatch, legs: int) -> Lanes:
    return huber(squared(batch.measured.place - batch.reference.weight), 0.02)


@stage
def foot_targets(batch: TaskBatch, legs: int) -> Lanes:
    """Feet away from where they were put, or from the way to their targets."""
    total = splat(0.0)
    for index in range(legs):
        total += squared(foot_place(batch, index) - batch.foot_references[index].place)
    return huber(total, 0.03)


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
    hold_places,
    holding,
    *MOVE_COSTS,
    *STRIDE_COSTS,
    *STROKE_COSTS,
)
# These can wait until it stays up.
POLISHING = (slip, scuff, effort, exertion, twitch, fidget, limits, impact, head, thrash, skid)
cost = switch(COSTS)
