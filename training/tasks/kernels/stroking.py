"""The planner of swimming, slithering and flying, with its senses and costs. The policy reshapes a planned stroke."""

import math

from ....solver.kernels.algebra import (
    about,
    circle,
    clamp,
    dot,
    fraction,
    larger,
    smaller,
    splat,
    square,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes, Mask
from ....solver.units import STEP
from .layout import TaskBatch
from .measuring import huber, in_frame, measure, orientation_error, squared
from .orders import approach, yaw
from .sense_rows import put, put_vector

BEAT, SLOW, HALFWAY, LOW, LOAD, FIRST_MODE = range(6)  # as in `strokes.stroke`
STALL = 0.6  # of its usual speed
BOUNCE = 0.6  # of its size
FLARE = 0.4  # likewise. From here its wings fade and it settles: a tail or a wing may touch long before its feet
TAU = math.tau


@stage
def stroke(batch: TaskBatch, advancing: bool) -> None:
    """In the gait's state, `stepping` is how far it has left its stance, `lift` how hard it beats, `running` how
    nearly it hovers and `crouch` how near the ground is. The order's `weight.z` is the height to go to.
    """
    model, reference, gait, measured = batch.strokes[0], batch.reference, batch.gait, batch.measured
    if advancing:
        _advance(batch)
    share = reference.velocity.x / model.speed
    gait.running = clamp(1.0 - share, 0.0, 1.0) * model.flies
    gliding = clamp(-reference.velocity.z / model.speed * model.gliding - 0.5, 0.0, 1.0) * smaller(square(share), 1.0)
    gait.lift = gait.stepping * where(model.flies > 0.0, 1.0 - gliding, smaller(share * 2.5, 1.0))
    pull = reference.turning * reference.velocity.x * model.flies * TAU / model.gravity
    bank = -pull / (1.0 + square(pull) * (1 / 3))  # its arctangent, nearly
    pitch = (
        gait.running * model.rearing + reference.velocity.z / model.speed * (0.7 - 0.7 * gait.running)
    ) * gait.stepping
    reference.orientation = about(vector(0.0, -1.0, 0.0), pitch) * about(vector(1.0, 0.0, 0.0), bank)
    reference.heading_frame, reference.airborne = yaw(reference.heading), splat(1.0)
    reference.height = batch.settings.stance_centre.z + batch.order.weight.z
    measure(batch)
    measured.velocity -= in_frame(reference.flow, reference.heading_frame)
    gait.crouch = (
        clamp(1.3 - (measured.height - batch.settings.stance_centre.z) / model.length * 1.6, 0.0, 1.0) * model.flies
    )
    if advancing:
        error = measured.velocity - reference.velocity
        measured.velocity_error += (error - measured.velocity_error) * (model.frequency * (1.5 * STEP))
    else:
        shape_stroke(batch)


@stage
def _advance(batch: TaskBatch) -> None:
    model, reference, gait, order = batch.strokes[0], batch.reference, batch.gait, batch.order
    beats, load = model.frequency * STEP, splat(0.0)  # in a step
    for index in range(len(batch.feet)):
        load += batch.feet[index].load
    clear = (batch.measured.height - batch.settings.stance_centre.z) / model.length
    landing = (model.flies * len(batch.feet) > 0.0) & ~(order.weight.z > 0.0)
    # Once it has touched, it goes on folding its wings through a bounce, or it would fly off again.
    flares = clear < where(reference.velocity.x < 0.1 * model.speed, FLARE, 0.0)
    down = landing & ((load > 0.2 * model.gravity) | flares | ((gait.stepping < 1.0) & (clear < BOUNCE)))
    opening = where(model.flies > 0.0, 1.2, 2.5)  # wings that are flung open throw it on its nose
    gait.stepping = approach(gait.stepping, where(down, 0.0, 1.0), beats * where(down, 0.7, opening))

    # To land it slows as it comes down, and holds off until it is slow.
    wanted = where(landing, smaller(order.speed, larger(clear - 0.8, 0.0) * model.speed * 0.6), order.speed)
    most = where(model.flies > 0.0, clamp(0.3 + 4.0 * clear, 0.3, 1.5), 1.5)  # it leaves the ground before it speeds up
    speed = approach(reference.velocity.x, clamp(wanted, 0.0, model.speed * most), model.acceleration * STEP)
    rise = where(
        landing,
        (2.5 * speed / model.speed - 0.8 - clear) * model.length,
        batch.settings.stance_centre.z + order.weight.z - batch.whole.centre.z,
    )
    steepest = model.steepest * where(model.flies > 0.0, model.speed, speed)
    sinking = steepest * (1.3 - 0.7 * gait.running)  # hovering, it would tumble in its own way down
    climb = clamp(rise * model.speed / (model.length * model.rising), -sinking, steepest) * where(down, 0.0, 1.0)
    reference.velocity = vector(speed, 0.0, approach(reference.velocity.z, climb, model.acceleration * STEP))

    remaining = fraction(order.heading - reference.heading + 0.5) - 0.5
    fastest = model.turning * gait.stepping * where(model.flies > 0.0, 1.0, speed / model.speed)
    turning = clamp(remaining * model.turning * 16.0, -fastest, fastest)
    reference.turning = approach(reference.turning, turning, model.turning * beats)
    reference.heading = fraction(reference.heading + reference.turning * STEP)
    gait.clock = fraction(gait.clock + gait.cadence * STEP)


@stage
def shape_stroke(batch: TaskBatch) -> None:
    """The joints' targets for the coming step, from the stroke and the policy's changes to it."""
    model, gait, rows = batch.strokes[0], batch.gait, FIRST_MODE + len(batch.actions)
    hurry = 1.0 + (model.hurry - 1.0) * square(gait.running)
    tempo = where(model.flies > 0.0, hurry, 0.35 + 0.65 * batch.reference.velocity.x / model.speed)
    gait.cadence = model.frequency * tempo * (1.0 + clamp(batch.actions[0].smoothed, -2.0, 2.0) * model.tempo)
    (s1, c1), (s2, c2), (s3, c3) = circle(gait.clock), circle(gait.clock * 2.0), circle(gait.clock * 3.0)
    sines, cosines, rate = vector(s1, s2, s3) * gait.lift, vector(c1, c2, c3) * gait.lift, gait.cadence * TAU
    # Over the step, and not at its start.
    (s1, c1), (s2, c2), (s3, c3) = (
        circle(gait.clock + gait.cadence * (STEP / 2)),
        circle((gait.clock + gait.cadence * (STEP / 2)) * 2.0),
        circle((gait.clock + gait.cadence * (STEP / 2)) * 3.0),
    )
    by_sines, by_cosines = (
        vector(c1, c2 * 2.0, c3 * 3.0) * (rate * gait.lift),
        vector(s1, s2 * 2.0, s3 * 3.0) * -(rate * gait.lift),
    )
    for index in range(len(batch.axes)):
        mean, with_cosines, with_sines = splat(0.0), zero_vector(), zero_vector()
        for row in range(rows):
            if row == LOAD:
                continue
            if row >= FIRST_MODE:
                weight = batch.actions[row - FIRST_MODE].smoothed
            elif row == HALFWAY:
                weight = gait.running * (1.0 - gait.running) * 4.0
            else:
                weight = splat(1.0) if row == BEAT else gait.running if row == SLOW else gait.crouch * gait.running
            shape = batch.stroke_shapes[index * rows + row]
            # On the ground the policy still has its legs, to stand on.
            mean += shape.mean * weight * (larger(gait.stepping, shape.standing))
            with_cosines, with_sines = with_cosines + shape.cosines * weight, with_sines + shape.sines * weight
        joint, axis, load = batch.joint_references[index], batch.axes[index], batch.stroke_shapes[index * rows + LOAD]
        joint.angle = mean + dot(with_cosines, cosines) + dot(with_sines, sines)
        joint.speed = joint.target_speed = dot(with_cosines, by_cosines) + dot(with_sines, by_sines)
        pull = load.mean * gait.stepping + dot(load.cosines, cosines) + dot(load.sines, sines)
        pull += joint.speed * axis.reflex_damping
        joint.target = joint.angle + joint.speed * model.lead + pull / larger(axis.reflex_stiffness, 0.5)


@stage
def stroking(batch: TaskBatch, row: int) -> int:
    model, reference, gait, measured = batch.strokes[0], batch.reference, batch.gait, batch.measured
    sine, cosine = circle(gait.clock)
    row = put_vector(batch, row, vector(sine * gait.lift, cosine * gait.lift, gait.lift))
    row = put_vector(batch, row, vector(gait.stepping, gait.crouch, reference.turning))
    row = put(batch, put(batch, row, reference.velocity.x), reference.velocity.z)
    turn = orientation_error(batch)
    row = put_vector(batch, row, turn.v * where(turn.w < 0.0, -1.0, 1.0))
    row = put_vector(batch, row, measured.velocity - reference.velocity)
    row = put_vector(batch, row, measured.velocity_error)
    row = put_vector(batch, row, in_frame(batch.link_states[0].motion.angular, reference.heading_frame))
    row = put_vector(batch, row, in_frame(batch.whole.angular_momentum, reference.heading_frame))
    return put(
        batch, row, smaller((measured.height - batch.settings.stance_centre.z) / model.length, 0.3) * model.flies
    )


@stage
def course(batch: TaskBatch, legs: int) -> Lanes:
    """Going at another velocity than it should, over about a beat. Height counts double."""
    error = batch.measured.velocity_error * (1.0 / batch.strokes[0].speed)
    return huber(squared(error) + square(error.z) * 3.0, 0.05)


@stage
def trim(batch: TaskBatch, legs: int) -> Lanes:
    """The root rolled, turned or pitched from how the planner carries it. A flier's pitch at speed is its affair."""
    turn, gait = orientation_error(batch).v, batch.gait
    pitch = square(turn.y) * (4.0 - (2.0 + 1.6 * batch.strokes[0].flies - 1.2 * gait.running) * gait.stepping)
    return huber((square(turn.x) + pitch + square(turn.z)) * 4.0, 0.2)


@stage
def reshaping(batch: TaskBatch, legs: int) -> Lanes:
    """Departing from the planned stroke."""
    total = splat(0.0)
    for index in range(len(batch.actions)):
        total += square(batch.actions[index].smoothed)
    return total * (1 / max(len(batch.actions), 1))


@stage
def stalled(batch: TaskBatch, legs: int) -> Mask:
    """It has lost its way through the water or the air, or has come down unasked."""
    return squared(batch.measured.velocity_error) > square(batch.strokes[0].speed * STALL)


@stage
def capsized(batch: TaskBatch, legs: int) -> Mask:
    """The root has turned 80 degrees from how it should be carried."""
    return square(orientation_error(batch).w) < 0.587


STROKE_COSTS = (course, trim, reshaping)
