"""Draws orders from the task's table, and turns the reference towards the ordered heading."""

from ....solver.kernels.algebra import Quat, Vec3, circle, clamp, fraction, larger, length, sqrt, square, vector, where
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask, Real
from ....solver.units import STEP
from .chance import any_row
from .layout import TaskBatch
from .measuring import foot_place, squared


@wide
def approach(value: Lanes, goal: Real, most: Real) -> Lanes:
    return value + clamp(goal - value, -most, most)  # type: ignore[operator]


@wide
def is_index(value: Lanes, index: Real) -> Mask:
    return abs(value - index) < 0.5


@wide
def yaw(turns: Lanes) -> Quat:
    sine, cosine = circle(turns * 0.5)
    return Quat(cosine, vector(0.0, 0.0, sine))


@wide
def tipping(up: Vec3) -> Quat:
    """The least rotation that takes the world's z to `up`."""
    scale = sqrt(2.0 + 2.0 * up.z)
    return Quat(scale * 0.5, vector(-up.y, up.x, 0.0) * (1.0 / scale))


@stage
def draw_orders(batch: TaskBatch, due: Mask) -> None:
    order, episode = batch.order, batch.episode
    choice = batch.order_choices[any_row(batch, due, len(batch.order_choices))]
    heading = where(choice.halts > 0.0, batch.reference.heading, order.heading + choice.turn)
    order.speed, order.sideways = where(due, choice.speed, order.speed), where(due, choice.sideways, order.sideways)
    order.heading, order.gait = where(due, heading, order.heading), where(due, choice.gait, order.gait)
    order.weight, order.leg = where(due, choice.weight, order.weight), where(due, choice.leg, order.leg)
    order.burst, order.look = where(due, choice.burst, order.burst), where(due, choice.look, order.look)
    order.crouch = where(due, choice.crouch, order.crouch)
    episode.steps_to_order = where(due, choice.steps, episode.steps_to_order)
    for index in range(len(batch.feet)):
        foot = batch.foot_references[index]
        foot.start = where(due, foot.goal, foot.start)
        foot.goal = where(due & is_index(order.leg, index), choice.goal, foot.goal)


@stage
def target_miss(batch: TaskBatch) -> Lanes:
    """How far the foot being placed, or else the weight, is from its target."""
    miss = length(batch.measured.place - batch.order.weight)
    for index in range(len(batch.feet)):
        off = foot_place(batch, index) - batch.foot_references[index].goal
        miss = where(is_index(batch.order.leg, index), sqrt(squared(off) + square(batch.feet[index].height)), miss)
    return miss


@inlined
def steer(batch: TaskBatch) -> Lanes:
    """Turn the reference for one step, at a rate that a body can follow. Returns the turn that was left."""
    reference, fastest = batch.reference, batch.tuning.fastest_turn
    remaining = fraction(batch.order.heading - reference.heading + 0.5) - 0.5
    limit = fastest / larger(reference.velocity.x * 2.0, 1.0)
    reference.turning = approach(reference.turning, clamp(remaining * 0.6, -limit, limit), fastest * STEP)
    reference.heading = fraction(reference.heading + reference.turning * STEP)
    return remaining
