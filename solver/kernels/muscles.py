"""Hill-type muscles. They act only as joint torques, so they cannot change the creature's momentum."""

from ..mechanics.muscle_curves import LONGEST_PULL, MOST_LENGTHENING_FORCE, SHORTEST_PULL
from ..units import DT
from .algebra import clamp, cross, dot, larger, length, smaller, splat, square, where
from .bridge import wide
from .compiling import inlined, stage
from .lanes import Lanes
from .layout import Batch, MuscleModel

_YIELD_SPEED = MOST_LENGTHENING_FORCE - 1  # lengthening faster than this adds no force
_FORCE_VELOCITY_SLOPE = 2.0  # at rest, where it is steepest
_PASSIVE_STRAIN = 2 / (LONGEST_PULL - 1)


@wide
def force_length(stretch: Lanes) -> Lanes:
    away = larger((1.0 - stretch) * (1 / (1 - SHORTEST_PULL)), (stretch - 1.0) * (1 / (LONGEST_PULL - 1)))
    return where(away < 0.5, 1.0 - 2.0 * square(away), 2.0 * square(larger(1.0 - away, 0.0)))


@wide
def force_velocity(speed: Lanes) -> Lanes:
    """`speed` is in maximum shortening speeds, and negative when shortening."""
    speed = clamp(speed, -1.0, _YIELD_SPEED)
    lengthening = MOST_LENGTHENING_FORCE - square(_YIELD_SPEED - speed) * (1 / _YIELD_SPEED)
    return where(speed > 0.0, lengthening, square(speed + 1.0))


@wide
def passive_force(stretch: Lanes) -> tuple[Lanes, Lanes]:
    """The force and its slope."""
    strain = larger((stretch - 1.0) * _PASSIVE_STRAIN, 0.0)
    toe = smaller(strain, 1.0)
    return toe * (strain - 0.5 * toe), toe * _PASSIVE_STRAIN


@wide
def activated(activation: Lanes, excitation: Lanes, rise: Lanes, decay: Lanes) -> Lanes:
    """An active muscle is slower to rise and quicker to relax."""
    level = 0.5 + 1.5 * activation
    rate = where(excitation > activation, rise / level, decay * level)
    return activation + (excitation - activation) * smaller(rate, 1.0)


@stage
def trace_straight_path(batch: Batch, model: MuscleModel) -> Lanes:
    """The fibre length of a muscle that does not wrap. Leaves its moment arms in `lever_work`."""
    for lever in range(model.first_lever, model.lever_end):
        batch.lever_work[lever].arm = splat(0.0)
    stretch = model.slack_stretch
    for index in range(model.first_span, model.span_end):
        span = batch.spans[index]
        first, last = batch.link_states[span.start_link], batch.link_states[span.end_link]
        start = first.position + first.rotation @ span.start
        along = last.position + last.rotation @ span.end - start
        distance = length(along)
        stretch += distance * model.per_length
        pull = along * (model.per_length / larger(distance, 1e-9))
        for each in range(span.first_crossing, span.crossing_end):
            crossing = batch.crossings[each]
            axis = batch.levers[crossing.lever].axis
            moment = cross(start - batch.link_states[batch.joint_axes[axis].link].position, pull)
            batch.lever_work[crossing.lever].arm += dot(batch.axis_work[axis].direction, moment) * crossing.side
    return stretch


@inlined
def _pull(batch: Batch, index: int, wraps: bool, only_sense: bool) -> None:
    model, muscle = batch.muscle_models[index], batch.muscles[index]
    stretch = model.slack_stretch if wraps else trace_straight_path(batch, model)
    speed, excitation, total_arm = splat(0.0), muscle.excitation, splat(0.0)
    for each in range(model.first_lever, model.lever_end):
        lever = batch.levers[each]
        joint = batch.axes[lever.axis]
        arm = lever.arm if wraps else batch.lever_work[each].arm
        if wraps:
            stretch -= arm * joint.angle
        else:
            total_arm += abs(arm)
        speed -= arm * joint.speed
        excitation += lever.reflex_weight * batch.axis_work[lever.axis].reflex

    activation = muscle.activation
    if not only_sense:
        activation = activated(activation, clamp(excitation, 0.0, 1.0), model.rise, model.decay)
        muscle.activation = activation
    active = activation * force_length(stretch)
    passive, passive_slope = passive_force(stretch)
    tension = (active * force_velocity(speed * model.per_max_speed) + passive * model.elasticity) * muscle.strength
    if only_sense:
        sense = batch.muscle_senses[index]
        sense.stretch, sense.speed, sense.tension = stretch, speed, tension
        return

    # How the tension would answer a change of speed goes on the diagonal, which keeps light limbs stable.
    slope = active * model.per_max_speed * (_FORCE_VELOCITY_SLOPE * DT) + passive_slope * model.elasticity * (DT * DT)
    tension, slope = tension * model.max_work, slope * muscle.strength * model.max_work
    for each in range(model.first_lever, model.lever_end):
        lever = batch.levers[each]
        work = batch.axis_work[lever.axis]
        arm = lever.arm if wraps else batch.lever_work[each].arm
        work.torque += arm * tension
        work.added_inertia += slope * (lever.drag if wraps else abs(arm) * total_arm)


@stage
def pull_muscles(batch: Batch, only_sense: bool) -> None:
    for index in range(len(batch.muscles)):
        model = batch.muscle_models[index]
        # Two calls, so that each is compiled for its own kind of path.
        if model.first_span == model.span_end:
            _pull(batch, index, True, only_sense)
        else:
            _pull(batch, index, False, only_sense)
