"""The costs of tracking the reference, and of being down."""

from ....solver.kernels.algebra import (
    clamp,
    exp,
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
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes
from .layout import TaskBatch
from .measuring import horizontal, huber, in_frame, momentum_error, orientation_error, squared


@stage
def pose(batch: TaskBatch, legs: int) -> Lanes:
    """Joints at other angles than the reference's."""
    total, count = splat(0.0), 0
    for index in range(len(batch.axes)):
        if batch.patterns[index].acted:
            total, count = total + square(batch.axes[index].angle - batch.joint_references[index].angle), count + 1
    return huber(total * (1 / max(count, 1)), 0.05) * (1.0 - 0.7 * batch.reference.rolling)


@stage
def limbs(batch: TaskBatch, legs: int) -> Lanes:
    """Parts of the body in other places than the reference's, seen from the root."""
    total = splat(0.0)
    for index in range(len(batch.links)):
        state = batch.link_states[index]
        wanted = batch.reference.heading_frame @ batch.link_references[index].centre
        total += squared(state.position + state.rotation @ batch.links[index].centre - wanted)
    return huber(total * (1 / len(batch.links)), 0.02) * (1.0 - batch.reference.rolling)


@stage
def turn(batch: TaskBatch, legs: int) -> Lanes:
    """The root turned away from the reference's."""
    return huber(squared(orientation_error(batch).v) * 4.0, 0.1) * (1.0 - batch.reference.rolling)


@stage
def path(batch: TaskBatch, legs: int) -> Lanes:
    """The centre of mass away from the reference's."""
    away = squared(batch.measured.drift) * 0.5 + square(batch.measured.height - batch.reference.height)
    return huber(away, 0.03) * (1.0 - batch.reference.rolling)


@stage
def momentum(batch: TaskBatch, legs: int) -> Lanes:
    """Moving or spinning otherwise than the reference does. In the air, nothing can mend either."""
    velocity_error = batch.measured.velocity - batch.reference.velocity
    return huber(squared(velocity_error) + squared(momentum_error(batch)) * 12.0, 0.1)


@stage
def low(batch: TaskBatch, legs: int) -> Lanes:
    """Being behind a steady rise, or far ahead of it. The next three allow for that rise too."""
    behind = larger(1.0 - batch.measured.height / batch.settings.stance_centre.z, 0.0) - 0.85 * batch.reference.slack
    return larger(behind, 0.0) + larger(-behind - 0.2, 0.0) * 2.0


@stage
def toppled(batch: TaskBatch, legs: int) -> Lanes:
    """0 with the trunk upright, 1 with it upside down.

    On two legs the way up is by all fours, so facing the ground is as good as upright, and sitting is not.
    """
    up = zero_vector()  # in the trunk's own axes
    for index in range(len(batch.roles)):
        rotation = batch.link_states[batch.body_shapes[index].link].rotation
        up += in_frame(vector(0.0, 0.0, 1.0), rotation) * batch.roles[index].trunk
    upright = up.z
    if legs <= 2:
        raised = smaller(batch.measured.height / batch.settings.stance_centre.z * 1.6, 1.0)
        upright = length(vector(smaller(up.x, 0.0), 0.0, larger(up.z, 0.0) * raised))
        upright += (smaller(up.z, 0.0) - larger(up.x, 0.0)) * 0.4
    return larger(0.5 - 0.5 * upright - 0.4 * batch.reference.slack, 0.0)


@stage
def unsupported(batch: TaskBatch, legs: int) -> Lanes:
    """Feet that are not on the ground, under the weight, and bearing it."""
    middle, homes, raised, load = zero_vector(), zero_vector(), splat(0.0), splat(0.0)
    for index in range(legs):
        foot = batch.feet[index]
        middle, homes = middle + foot.position, homes + horizontal(batch.legs[index].home)
        raised, load = raised + larger(foot.height, 0.0), load + smaller(foot.load * legs, 1.0)
    away = (length(horizontal(batch.reference.heading_frame @ (middle - homes))) + raised * 0.5 - load * 0.3) * (
        1 / max(legs, 1)
    )
    return larger(away + 0.3 - 0.4 * batch.reference.slack, 0.0)


@stage
def unsettled(batch: TaskBatch, legs: int) -> Lanes:
    """Anything but standing still in the stance. It is never worse on its feet than it is down."""
    astray, moving = splat(0.0), splat(0.0)
    for index in range(len(batch.axes)):
        astray, moving = astray + square(batch.axes[index].angle), moving + square(batch.axes[index].speed)
    share = 1 / max(len(batch.axes), 1)
    unrest = huber(astray * share, 0.05) * 3.0 + huber(moving * share, 0.1) + length(batch.whole.velocity)
    return (1.0 - batch.measured.risen * exp(-unrest)) * larger(1.0 - 3.0 * batch.reference.slack, 0.0)


@stage
def unrolled(batch: TaskBatch, legs: int) -> Lanes:
    """Being behind a steady roll on to its belly. Were sooner always better, it would flip itself over."""
    slack, up = batch.reference.slack, in_frame(vector(0.0, 0.0, 1.0), batch.reference.orientation)
    level = splat(0.0)  # of the whole trunk, or it would only twist its hips
    for index in range(len(batch.roles)):
        level += (batch.link_states[batch.body_shapes[index].link].rotation @ up).z * batch.roles[index].trunk
    behind = larger(1.0 - sqrt(larger(0.5 + 0.5 * level, 0.0)) - square(slack), 0.0)
    return batch.reference.rolling * (1.5 * behind + 0.9 * square(1.0 - slack))


@stage
def skid(batch: TaskBatch, legs: int) -> Lanes:
    """Anything but the trunk sliding, however little weight it bears."""
    total = splat(0.0)
    for index in range(len(batch.bodies)):
        body = batch.bodies[index]
        total += where(batch.roles[index].trunk > 0.0, 0.0, body.rubbing / (abs(body.ground_force.z) + 0.05))
    return total


@stage
def thrash(batch: TaskBatch, legs: int) -> Lanes:
    """Flinging its limbs about, or leaving the ground."""
    moving, borne = splat(0.0), splat(0.0)
    for index in range(len(batch.axes)):
        moving += square(batch.axes[index].speed)
    for index in range(len(batch.bodies)):
        borne += batch.bodies[index].ground_force.z
    moving = moving * (1 / max(len(batch.axes), 1)) + squared(batch.whole.velocity) * 4.0
    return huber(moving * 2.0, 2.0) + clamp(1.0 - borne * 3.0, 0.0, 1.0)


MOVE_COSTS = (pose, limbs, turn, path, momentum, low, toppled, unsupported, unsettled, thrash, unrolled, skid)
