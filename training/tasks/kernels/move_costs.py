"""The costs of following a motion, and of being down."""

from ....solver.kernels.algebra import clamp, exp, larger, length, smaller, splat, square, vector, zero_vector
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes
from .bearing import gentle, in_frame, level, squared
from .cues import turn_from_cue
from .layout import Arena


@stage
def pose(arena: Arena, legs: int) -> Lanes:
    """Joints at other angles than the motion's."""
    total, count = splat(0.0), 0
    for index in range(len(arena.axes)):
        if arena.patterns[index].acted:
            total, count = total + square(arena.axes[index].angle - arena.cue_angles[index].value), count + 1
    return gentle(total * (1 / max(count, 1)), 0.05)


@stage
def limbs(arena: Arena, legs: int) -> Lanes:
    """Parts of the body in other places than the motion's, seen from the root."""
    total = splat(0.0)
    for index in range(len(arena.links)):
        state = arena.link_states[index]
        total += squared(
            state.position + state.rotation @ arena.links[index].centre - arena.cue_centres[index].position
        )
    return gentle(total * (1 / len(arena.links)), 0.02)


@stage
def turn(arena: Arena, legs: int) -> Lanes:
    """The root turned away from the motion's."""
    return gentle(squared(turn_from_cue(arena).v) * 4.0, 0.1)


@stage
def path(arena: Arena, legs: int) -> Lanes:
    """The centre of mass away from the motion's."""
    return gentle(squared(arena.bearing.drift) * 0.5 + square(arena.bearing.height - arena.cue.height), 0.03)


@stage
def momentum(arena: Arena, legs: int) -> Lanes:
    """Moving or spinning otherwise than the motion does. In the air, nothing can mend either."""
    whole, cue = arena.whole, arena.cue
    return gentle(squared(whole.velocity - cue.velocity) + squared(whole.angular_momentum - cue.momentum) * 12.0, 0.1)


@stage
def low(arena: Arena, legs: int) -> Lanes:
    """Being behind a steady rise, or far ahead of it. The next three allow for that rise too."""
    behind = larger(1.0 - arena.bearing.height / arena.rules.stance_centre.z, 0.0) - 0.85 * arena.episode.slack
    return larger(behind, 0.0) + larger(-behind - 0.2, 0.0) * 2.0


@stage
def toppled(arena: Arena, legs: int) -> Lanes:
    """0 with the trunk upright, 1 with it upside down.

    On two legs the way up is by all fours, so facing the ground is as good as upright, and sitting is not.
    """
    up = zero_vector()  # in the trunk's own axes
    for index in range(len(arena.roles)):
        rotation = arena.link_states[arena.body_shapes[index].link].rotation
        up += in_frame(vector(0.0, 0.0, 1.0), rotation) * arena.roles[index].trunk
    upright = up.z
    if legs <= 2:
        raised = smaller(arena.bearing.height / arena.rules.stance_centre.z * 1.6, 1.0)
        upright = length(vector(smaller(up.x, 0.0), 0.0, larger(up.z, 0.0) * raised))
        upright += (smaller(up.z, 0.0) - larger(up.x, 0.0)) * 0.4
    return larger(0.5 - 0.5 * upright - 0.4 * arena.episode.slack, 0.0)


@stage
def unsupported(arena: Arena, legs: int) -> Lanes:
    """Feet that are not on the ground, under the weight, and bearing it."""
    middle, homes, raised, load = zero_vector(), zero_vector(), splat(0.0), splat(0.0)
    for index in range(legs):
        foot = arena.feet[index]
        middle, homes = middle + foot.position, homes + level(arena.legs[index].home)
        raised, load = raised + larger(foot.height, 0.0), load + smaller(foot.load * legs, 1.0)
    away = (length(level(arena.guide.frame @ (middle - homes))) + raised * 0.5 - load * 0.3) * (1 / max(legs, 1))
    return larger(away + 0.3 - 0.4 * arena.episode.slack, 0.0)


@stage
def unsettled(arena: Arena, legs: int) -> Lanes:
    """Anything but standing still in the stance. It is never worse on its feet than it is down."""
    astray, moving = splat(0.0), splat(0.0)
    for index in range(len(arena.axes)):
        astray, moving = astray + square(arena.axes[index].angle), moving + square(arena.axes[index].speed)
    share = 1 / max(len(arena.axes), 1)
    unrest = gentle(astray * share, 0.05) * 3.0 + gentle(moving * share, 0.1) + length(arena.whole.velocity)
    return (1.0 - arena.bearing.risen * exp(-unrest)) * larger(1.0 - 3.0 * arena.episode.slack, 0.0)


@stage
def thrash(arena: Arena, legs: int) -> Lanes:
    """Flinging its limbs about, or leaving the ground."""
    moving, borne = splat(0.0), splat(0.0)
    for index in range(len(arena.axes)):
        moving += square(arena.axes[index].speed)
    for index in range(len(arena.bodies)):
        borne += arena.bodies[index].ground_force.z
    moving = moving * (1 / max(len(arena.axes), 1)) + squared(arena.whole.velocity) * 4.0
    return gentle(moving * 2.0, 2.0) + clamp(1.0 - borne * 3.0, 0.0, 1.0)


CLOSENESS_COSTS = (pose, limbs, turn)  # the closeness of an imitation scales these
MOVE_COSTS = (*CLOSENESS_COSTS, path, momentum, low, toppled, unsupported, unsettled, thrash)
