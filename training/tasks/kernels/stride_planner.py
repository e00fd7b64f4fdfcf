"""The planner that blends whole-body strides, which were optimised beforehand for a few speeds of each gait.

Turning, side steps, going backwards and catching its balance move the feet further, through the stepping pattern.
`treading` fits them to uneven ground.
"""

import math

from ....solver.kernels.algebra import (
    Quat,
    Vec3,
    clamp,
    dot,
    floor,
    fraction,
    larger,
    length,
    smaller,
    splat,
    sqrt,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.bridge import any_lane
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask
from ....solver.units import STEP
from .gait_planner import ease, gait_for, ramp_velocity
from .idling import idle
from .layout import STRIDE_FRAMES, TaskBatch
from .measuring import filter_velocity_error, horizontal, measure, orientation_error, squared
from .orders import is_index, tipping, yaw
from .treading import tread

LEANING_RATE = 1.5  # at which its lean follows its acceleration
SHUFFLING, QUICKEST = 0.15, 0.6  # going backwards at this speed, its rhythm is quicker by this share
LARGEST_CATCH = 0.25  # leg lengths by which a foot is put down elsewhere to keep its balance
HURRYING_FOOT = 0.6  # the share by which a swing may be quicker or slower, to fall in with another gait
BURST_STEPS = 56.0  # from one leap to the next, in training
STEADYING = 2.5  # time for which it steps on after it was last off balance
GAZE_RATE, PLACING = 1.4, 2.5
FORESEEN = 0.15  # the speed that it loses in half a change of gait


@stage
def strides(batch: TaskBatch, advancing: bool) -> None:
    reference, state, starting = batch.reference, batch.gait, batch.episode.age < 0.5
    if advancing:
        before = reference.velocity
        ramp_velocity(batch)
        pull = vector(-before.y, before.x, 0.0) * (reference.turning * 2 * math.pi) + (reference.velocity - before) * (
            1 / STEP
        )
        state.lean += (pull * batch.tuning.leaning - state.lean) * (LEANING_RATE * STEP)
        state.gaze += (batch.order.look - state.gaze) * (GAZE_RATE * STEP)
    state.lean, state.gaze = where(starting, zero_vector(), state.lean), where(starting, zero_vector(), state.gaze)
    _choose_strides(batch, advancing, starting)
    if advancing:
        state.clock = fraction(state.clock + where(state.stepping > 0.0, state.cadence * STEP, 0.0))
    reference.heading_frame, state.ticking = tipping(reference.up) * yaw(reference.heading), state.stepping
    measure(batch)
    _stand(batch)
    for index in range(len(batch.blends)):
        weight = batch.blends[index].weight * state.stepping
        if any_lane(weight > 0.0):
            _add_stride(batch, batch.blends[index].stride, weight, advancing)
    tread(batch, advancing)
    _adapt(batch)
    idle(batch)
    if advancing:
        filter_velocity_error(batch)
        error = horizontal(batch.measured.velocity - reference.velocity - reference.sway)
        pushed = length(error) > batch.tuning.staggering
        state.unsteady = where(pushed, STEADYING, larger(state.unsteady - STEP, 0.0))
    state.unsteady = where(starting, 0.0, state.unsteady)


@stage
def _choose_strides(batch: TaskBatch, advancing: bool, starting: Mask) -> None:
    """Two speeds of its gait, and two of the gait that it is leaving. From them come the rhythm and the footfalls."""
    state, legs, hurry = batch.gait, len(batch.feet), _hurry(batch)
    speed = larger(batch.reference.velocity.x, 0.0) / hurry
    order, since = batch.order, fraction(batch.episode.steps_to_order * (1 / BURST_STEPS)) * BURST_STEPS
    ordered = where((order.burst > 0.0) & ((since > order.burst) | starting), -1.0, order.gait)
    slowing = clamp(batch.reference.velocity.x - larger(order.speed, 0.0), 0.0, FORESEEN)  # it changes down in time
    wanted = gait_for(batch, (length(batch.reference.velocity) - slowing) / batch.settings.pace, ordered)
    if advancing:
        changes = ~is_index(state.current, wanted) & ~(state.leaving > 0.0)
        state.former, state.current = where(changes, state.current, state.former), where(changes, wanted, state.current)
        sudden = batch.gaits[state.current].sudden + batch.gaits[state.former].sudden > 0.0
        rate = batch.tuning.gait_change * where(sudden, 1.4, 0.4)
        state.leaving = where(changes, 1.0, larger(state.leaving - rate * STEP, 0.0))
    state.current, state.leaving = where(starting, wanted, state.current), where(starting, 0.0, state.leaving)
    _bracket(batch, 0, state.current, speed, 1.0 - ease(state.leaving))
    _bracket(batch, 2, state.former, speed, ease(state.leaving))
    period, distance, duty, own = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
    for index in range(len(batch.blends)):
        weight, stride = batch.blends[index].weight, batch.strides[batch.blends[index].stride]
        period, duty = period + stride.period * weight, duty + stride.duty * weight
        distance, own = distance + stride.period * stride.speed * weight, own + stride.speed * weight
    # A flight cannot be played slower or faster. Between two gaits, the feet make up for most of the difference.
    paced = where((speed < own) | (state.leaving > 0.0), own + (speed - own) * 0.25, speed)
    state.cadence, state.duty = hurry * (paced + 0.01) / (distance + 0.01 * period), duty
    state.carried = hurry * paced
    for leg in range(legs):
        first = batch.stride_footfalls[batch.blends[0].stride * legs + leg].phase
        footfall = first
        for index in range(1, len(batch.blends)):
            other = batch.stride_footfalls[batch.blends[index].stride * legs + leg].phase
            footfall += (fraction(other - first + 0.5) - 0.5) * batch.blends[index].weight
        # A foot falls in with a new gait only while it swings, as on the ground it would have to slide.
        foot, most = batch.foot_references[leg], state.cadence * (HURRYING_FOOT * STEP * advancing)
        shift = clamp(fraction(footfall - foot.footfall + 0.5) - 0.5, -most, most)
        shifted = where(
            (foot.phase > state.duty) & (shift * shift > 1e-12), fraction(foot.footfall + shift), foot.footfall
        )
        foot.footfall = where(starting | ~(state.stepping > 0.0), fraction(footfall), shifted)


@inlined
def _hurry(batch: TaskBatch) -> Lanes:
    """Steps backwards, sideways or round on the spot are short, so they come quicker."""
    velocity, turning = batch.reference.velocity, abs(batch.reference.turning) / batch.tuning.fastest_turn
    pivoting = turning * clamp(1.0 - velocity.x * (0.5 / SHUFFLING), 0.0, 1.0)
    crabbing = (larger(-velocity.x, 0.0) + 3.0 * abs(velocity.y)) * (1 / SHUFFLING)
    return 1.0 + QUICKEST * smaller(crabbing + 0.7 * pivoting, 1.0)


@inlined
def _bracket(batch: TaskBatch, row: int, gait: Lanes, speed: Lanes, weight: Lanes) -> None:
    slower = splat(0.0)
    for index in range(len(batch.strides)):
        each = batch.strides[index]
        slower = where(
            is_index(each.gait, gait) & ((each.speed < speed) | (each.is_slowest > 0.0)), splat(index), slower
        )
    faster, least = batch.strides[slower].faster, batch.strides[slower].speed
    share = clamp((speed - least) / larger(batch.strides[faster].speed - least, 1e-3), 0.0, 1.0)
    batch.blends[row].stride, batch.blends[row].weight = slower, weight * (1.0 - share)
    batch.blends[row + 1].stride, batch.blends[row + 1].weight = faster, weight * share


@stage
def _stand(batch: TaskBatch) -> None:
    """The stance's share of the reference."""
    reference, state, standing = batch.reference, batch.gait, 1.0 - batch.gait.stepping
    crouch = batch.settings.crouch * standing + state.crouch
    reference.orientation, reference.sway, reference.spin = (
        Quat(splat(1.0), zero_vector()),
        zero_vector(),
        zero_vector(),
    )
    reference.height = batch.settings.stance_centre.z * standing - crouch * batch.tuning.lift
    for index in range(len(batch.axes)):
        joint = batch.joint_references[index]
        joint.angle = joint.target = batch.patterns[index].crouch * crouch
        joint.speed = joint.target_speed = splat(0.0)
    for leg in range(len(batch.feet)):
        foot = batch.foot_references[leg]
        foot.phase, foot.swing, foot.stands = fraction(state.clock - foot.footfall), splat(0.0), standing
        foot.position = horizontal(batch.legs[leg].home) * standing


@inlined
def _frame(stride: Lanes, phase: Lanes) -> Lanes:
    return stride * STRIDE_FRAMES + clamp(
        floor(fraction(phase + 0.5 / STRIDE_FRAMES) * STRIDE_FRAMES), 0.0, STRIDE_FRAMES - 1
    )


@stage
def _add_stride(batch: TaskBatch, stride: Lanes, weight: Lanes, advancing: bool) -> None:
    reference, trunk = batch.reference, batch.stride_trunks[_frame(stride, batch.gait.clock)]
    reference.orientation = Quat(splat(1.0), reference.orientation.v + trunk.turn * weight)
    reference.height, reference.sway = reference.height + trunk.height * weight, reference.sway + trunk.sway * weight
    reference.spin += trunk.spin * weight
    for index in range(len(batch.axes)):
        joint, phase = batch.joint_references[index], batch.foot_references[batch.leaders[index].leg].phase
        given = batch.stride_joints[_frame(stride, phase) * len(batch.axes), splat(index)]
        joint.angle, joint.target = joint.angle + given.angle * weight, joint.target + given.target * weight
        joint.target_speed += given.target_speed * weight
        if not advancing:  # only a start needs it
            joint.speed += given.speed * weight
    for leg in range(len(batch.feet)):
        foot = batch.foot_references[leg]
        own = batch.stride_feet[_frame(stride, foot.phase) * len(batch.feet) + leg]
        foot.position, foot.swing = foot.position + own.position * weight, foot.swing + own.swing * weight
        foot.stands += own.stands * weight


@stage
def _adapt(batch: TaskBatch) -> None:
    """What the strides, which all go straight ahead, leave out."""
    reference, state, measured, tuning = batch.reference, batch.gait, batch.measured, batch.tuning
    unpitched = state.slope + state.lean.x * (1.0 - tuning.pitching)  # by which the legs lean more than the trunk
    turn, up = reference.orientation.v, state.lean + vector(-unpitched, 0.0, 1.0)
    lean = tipping(up * (1.0 / length(up)))
    reference.orientation = lean * Quat(sqrt(larger(1.0 - squared(turn), 0.0)), turn)
    error, tilt = horizontal(measured.velocity - reference.velocity - reference.sway), _tilt(batch)
    error = where(batch.episode.age < 0.5, zero_vector(), error)  # the body is not in place yet
    sunk = where(batch.episode.age < 0.5, 0.0, reference.height - measured.height)
    catch = vector(error.x * tuning.catching, error.y * tuning.side_catching, 0.0)
    catch = vector(clamp(catch.x, -LARGEST_CATCH, LARGEST_CATCH), clamp(catch.y, -LARGEST_CATCH, LARGEST_CATCH), 0.0)
    for leg in range(len(batch.feet)):
        foot = batch.foot_references[leg]
        swung = larger(foot.phase - state.duty, 0.0) / (1.0 - state.duty)
        share = where(swung > 0.0, ease(smaller(swung * 1.4, 1.0)), 1.0 - foot.phase / state.duty)
        # It is set while the foot swings, in the world's axes, and given up again as the body passes over the foot.
        foot.catch = where(swung > 0.0, catch + tilt * tuning.aiming, foot.catch)
        foot.catch = where(batch.episode.age < 0.5, zero_vector(), foot.catch)
        bearing = error * (tuning.bracing * foot.stands)
        ahead = (ease(swung) - foot.phase + state.duty * 0.5) / state.cadence  # the time by which it leads the body
        foot.pattern = (_side_step(batch, leg, ahead) + foot.catch * share + bearing) * state.stepping
        # A shot may order another place for a foot. It gets there as it swings, and stays.
        placed = foot.place + (foot.goal - foot.place) * where(foot.swing > 0.3, PLACING * STEP, 0.0)
        foot.place = where(batch.episode.age < 0.5, zero_vector(), placed)
        foot.pattern += foot.place
        foot.twist = reference.turning * (2 * math.pi) * ahead * state.stepping
        foot.position += foot.pattern - (state.lean + tilt * state.stepping) * reference.height
        sag = clamp(sunk + dot(tilt, batch.legs[leg].home), 0.0, LARGEST_CATCH) * smaller(foot.swing * 1.5, 1.0)
        lifts = (foot.rise + sag * tuning.clearing) / tuning.lift  # a bent leg shortens more for each degree
        foot.pattern += vector(-unpitched * reference.height, 0.0, smaller(lifts, sqrt(larger(lifts, 1.0))))
    for index in range(len(batch.axes)):
        pattern, joint, turns = batch.patterns[index], batch.joint_references[index], batch.leaders[index]
        foot, axis = batch.foot_references[pattern.leg], batch.joint_axes[index]
        angle = pattern.ahead * foot.pattern.x + pattern.aside * foot.pattern.y
        more = pattern.crouch * foot.pattern.z + turns.twist * foot.twist
        more += turns.look_aside * state.gaze.x + turns.look_up * state.gaze.y
        angle += clamp(more, smaller(axis.lower - joint.angle, 0.0), larger(axis.upper - joint.angle, 0.0))
        joint.angle, joint.target = joint.angle + angle, joint.target + angle


@inlined
def _tilt(batch: TaskBatch) -> Vec3:
    """The way that the root leans beyond the reference, in radians."""
    tilt = orientation_error(batch) @ vector(0.0, 0.0, 1.0)
    return where(
        batch.episode.age < 0.5, zero_vector(), vector(clamp(tilt.x, -0.3, 0.3), clamp(tilt.y, -0.3, 0.3), 0.0)
    )


@inlined
def _side_step(batch: TaskBatch, leg: int, ahead: Lanes) -> Vec3:
    reference, state, home = batch.reference, batch.gait, batch.legs[leg].home
    velocity = reference.velocity - vector(state.carried, 0.0, 0.0)
    bend = 0.5 * reference.velocity.x * ahead  # ahead of it and behind, its path lies to the inside of the turn
    velocity += vector(-home.y, home.x + bend, 0.0) * (reference.turning * (2 * math.pi))
    room = vector(0.0, abs(reference.velocity.y) * where(home.y > 0.0, 0.25, -0.25), 0.0)  # or its feet would cross
    return velocity * ahead + room * (1.0 / state.cadence)
