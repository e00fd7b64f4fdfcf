"""The planners that make their reference from the stepping pattern, step by step: gaits, placed feet and rising."""

import math

from ....solver.kernels.algebra import (
    Quat,
    Vec3,
    circle,
    clamp,
    fraction,
    larger,
    length,
    smaller,
    splat,
    sqrt,
    square,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes
from ....solver.units import STEP
from .idling import idle
from .layout import TaskBatch
from .measuring import filter_velocity_error, horizontal, measure
from .orders import approach, is_index, steer, tipping, yaw

ROUGH_SPEED = 0.9


@wide
def ease(progress: Lanes) -> Lanes:
    return square(progress) * (3.0 - 2.0 * progress)


@wide
def arch(progress: Lanes) -> Lanes:
    return circle(progress * 0.5)[0]


@stage
def gait(batch: TaskBatch, advancing: bool) -> None:
    """Steps in time with a clock, at the ordered velocity. With none ordered, it stands and shifts its weight."""
    state = batch.gait
    _ramp(batch, advancing)
    state.ticking = state.stepping
    for index in range(len(batch.feet)):
        foot = batch.foot_references[index]
        foot.phase = fraction(state.clock - foot.footfall)
        foot.swing = arch(larger(foot.phase - state.duty, 0.0) / (1.0 - state.duty)) * state.stepping
        foot.pattern = _foot_path(batch, index, batch.tuning.pattern_lead)
    measure(batch)
    _pose(batch, advancing)
    idle(batch)


@stage
def placement(batch: TaskBatch, advancing: bool) -> None:
    """Shifts the weight, and then carries the ordered foot to its goal."""
    _ramp(batch, advancing)
    batch.gait.ticking = splat(1.0)
    swings = (batch.settings.order_steps - batch.episode.steps_to_order) * STEP / batch.tuning.swing_time
    progress, middle = clamp(swings - 1.0, 0.0, 1.0), zero_vector()
    for index in range(len(batch.feet)):
        foot, chosen = batch.foot_references[index], is_index(batch.order.leg, index)
        foot.place = foot.start + (foot.goal - foot.start) * ease(progress)
        foot.swing, foot.phase = where(chosen, arch(progress), 0.0), where(chosen, smaller(swings * 0.4, 1.0), 0.0)
        middle += foot.place * (1 / len(batch.feet))
    for index in range(len(batch.feet)):
        foot = batch.foot_references[index]
        foot.pattern = foot.place - middle + vector(0.0, 0.0, foot.swing * batch.gait.lift)
    measure(batch)
    _pose(batch, advancing)


@stage
def rise(batch: TaskBatch, advancing: bool) -> None:
    """While the body is down the reference is a deep crouch, which brings the feet towards where they must go."""
    reference, measured = batch.reference, batch.measured
    reference.heading_frame = batch.whole.orientation  # a body that lies has no heading, and may get up facing any way
    measure(batch)
    if advancing:
        reference.slack = larger(reference.slack - STEP / batch.tuning.rising_time, 0.0)
    # It finds a way up much sooner when it is in a hurry, so it is given time only once it has one.
    needed = clamp(1.3 * (1.0 - measured.height / batch.settings.stance_centre.z), 0.0, 1.0)
    reference.slack = where(batch.episode.age < 0.5, needed * batch.settings.polish, reference.slack)
    batch.gait.crouch = (1.0 - measured.risen) * batch.tuning.lying_crouch
    reference.over = where((measured.risen > 0.99) & (reference.slack < 0.01), 1.0, 0.0)
    _pose(batch, advancing)


@stage
def within_ability(batch: TaskBatch, speed: Lanes) -> Lanes:
    """A beginner at planned strides is not asked to go fast. What it learns at a canter then grows into a gallop."""
    polish = batch.settings.polish
    if not len(batch.strides):
        return speed
    speed = where(polish < 1.0, smaller(speed, 0.7 + 1.3 * polish), speed)
    if batch.settings.levels > 1:  # it is training on rough ground, where a fast order stands for a slower one
        speed = where((batch.whole.height_field > 0.0) & (speed > ROUGH_SPEED), speed * 0.45, speed)
    return speed


@stage
def ramp_velocity(batch: TaskBatch) -> None:
    """Moves the reference's velocity and heading a step towards the order's, and starts or stops its stepping."""
    order, reference, state, tuning = batch.order, batch.reference, batch.gait, batch.tuning
    wanted, rate = within_ability(batch, order.speed), tuning.acceleration
    if len(batch.strides):
        rate = where(wanted < reference.velocity.x, tuning.braking, rate)
    ahead = approach(reference.velocity.x, wanted, rate * STEP)
    aside = approach(reference.velocity.y, order.sideways, tuning.acceleration * STEP)
    reference.velocity = vector(ahead, aside, 0.0)
    moves = (abs(steer(batch)) > 0.01) | (length(reference.velocity) > 0.01) | (state.unsteady > 0.0)
    state.stepping = approach(state.stepping, where(moves, 1.0, 0.0), STEP)
    state.crouch = approach(state.crouch, order.crouch, 0.5 * STEP)


@stage
def _ramp(batch: TaskBatch, advancing: bool) -> None:
    """Moves the reference towards the order, in its weight and its gait too."""
    order, reference, state, tuning = batch.order, batch.reference, batch.gait, batch.tuning
    if advancing:
        ramp_velocity(batch)
        reference.weight += (order.weight - reference.weight) * STEP
        change_gait(batch, tuning.gait_change * STEP)
        state.clock = fraction(state.clock + where(state.stepping > 0.0, state.cadence * STEP, 0.0))
    reference.heading_frame = tipping(reference.up) * yaw(reference.heading)
    state.running = clamp((tuning.walking_duty - state.duty) * 3.5 + 0.1, 0.0, 1.0) * state.stepping


@stage
def gait_for(batch: TaskBatch, speed: Lanes, ordered: Lanes) -> Lanes:
    """The ordered gait, once the speed suits it; until then the natural one for the speed."""
    chosen, least_misfit = batch.order.gait, splat(1e6)
    for index in range(len(batch.gaits)):
        each = batch.gaits[index]
        suits = is_index(ordered, index) & (speed > each.slowest * 0.85) & (speed < each.fastest * 1.1)
        misfit = where(suits, -1.0, abs(speed - each.usual) + where(each.natural > 0.0, 0.0, 10.0))
        chosen, least_misfit = where(misfit < least_misfit, splat(index), chosen), smaller(misfit, least_misfit)
    return chosen


@stage
def change_gait(batch: TaskBatch, share: Lanes) -> None:
    state, tuning, pace, legs = batch.gait, batch.tuning, batch.settings.pace, len(batch.feet)
    speed = length(batch.reference.velocity)
    current = gait_for(batch, speed / pace, batch.order.gait)
    for index in range(len(batch.gaits)):
        each, blend = batch.gaits[index], where(is_index(current, index), share, 0.0)
        # Well under a fast gait's own speeds, as when it sets off, its feet stay down longer and lift less.
        dawdling = clamp(1.5 - 1.5 * speed / (each.slowest * pace), 0.0, 1.0)
        state.duty += (each.duty + larger(tuning.walking_duty - each.duty, 0.0) * dawdling - state.duty) * blend
        state.stride += (each.stride - state.stride) * blend
        state.lift += (each.lift * (1.0 - 0.3 * dawdling) - state.lift) * blend
        for leg in range(legs):
            foot, wanted = batch.foot_references[leg], batch.footfalls[index * legs + leg].phase
            foot.footfall = fraction(foot.footfall + (fraction(wanted - foot.footfall + 0.5) - 0.5) * blend)
    state.cadence = sqrt(larger(speed, tuning.slowest_stride_speed * pace)) / larger(state.stride, 0.1)


@stage
def _foot_path(batch: TaskBatch, leg: int, later: Lanes) -> Vec3:
    """Where the gait has the foot this much later: ahead and aside of its home, and in lifts."""
    reference, state, home = batch.reference, batch.gait, batch.legs[leg].home
    phase = fraction(batch.foot_references[leg].phase + state.cadence * later)
    progress = larger(phase - state.duty, 0.0) / (1.0 - state.duty)
    stride = reference.velocity + vector(-home.y, home.x, 0.0) * (reference.turning * (2 * math.pi))
    # Over the ground the foot stands, then makes a whole stride, starting and ending at rest.
    travel = stride * ((ease(progress) - phase + state.duty * 0.5) / state.cadence)
    return (travel + vector(0.0, 0.0, arch(progress) * state.lift)) * state.stepping - reference.weight


@stage
def _pose(batch: TaskBatch, advancing: bool) -> None:
    """The rest of the reference, from the feet's places in the pattern."""
    reference, state, settings, legs = batch.reference, batch.gait, batch.settings, len(batch.feet)
    crouch = settings.crouch + state.crouch
    sine, cosine = circle(settings.lean * state.running * (0.25 / math.pi))
    reference.orientation = Quat(cosine, vector(0.0, sine, 0.0))
    reference.height = settings.stance_centre.z - crouch * batch.tuning.lift
    for index in range(len(batch.axes) if legs else 0):
        pattern, axis, joint = batch.patterns[index], batch.joint_axes[index], batch.joint_references[index]
        foot = batch.foot_references[pattern.leg].pattern
        angle = (pattern.ahead + pattern.arc * foot.x) * foot.x + pattern.aside * foot.y + pattern.lift * foot.z
        joint.angle = clamp(angle + pattern.crouch * crouch + pattern.running * state.running, axis.lower, axis.upper)
        joint.target = joint.angle
    for index in range(len(batch.lookaheads)):
        pose, later = batch.coming_poses[index], splat(batch.lookaheads[index].steps * STEP)
        turn = yaw(reference.turning * later)
        pose.orientation, pose.velocity = turn * reference.orientation, turn @ reference.velocity
        pose.height = reference.height
        for leg in range(legs):
            path = _foot_path(batch, leg, later) + batch.foot_references[leg].place
            place = horizontal(batch.legs[leg].home + path) + vector(0.0, 0.0, path.z * batch.tuning.lift)
            batch.coming_feet[index * legs + leg].position = turn @ place
    if advancing:
        filter_velocity_error(batch)
