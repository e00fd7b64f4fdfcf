"""Starting a new episode in some lanes of a group, and the shoves that come during one."""

from ....solver.kernels.algebra import (
    circle,
    clamp,
    floor,
    length,
    smaller,
    splat,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.bridge import any_lane
from ....solver.kernels.compiling import stage
from ....solver.kernels.kinematics import place_links
from ....solver.kernels.lanes import Mask
from ....solver.kernels.spatial import Spatial
from ....solver.kernels.surfaces import FAR
from ....solver.units import DEFAULT_FRICTION, STEP
from .bearing import clearance, take_bearing
from .chance import either_way, uniform
from .cues import choose_start, follow_script, take_scripted_state
from .layout import FOLLOW, RISE, TRAVEL, Arena
from .orders import change_gait, draw_legs_in, give_orders, guide_feet, pose_pattern

START_CROUCH = 1.4  # lifts
FRICTION_SPREAD, GRAVITY_SPREAD, STRENGTH_SPREAD = 0.3, 0.05, 0.1  # either way, for each unit of variation
SHOVE_STEPS = 3
STEPS_BETWEEN_SHOVES = 100.0
TERRAIN_SPREAD = 16.0
GENTLEST_WALL = 0.3  # of its full angle
FIRST_HOLD = 0.003  # how far it starts pressed into a wall, so that every foot can take hold


@stage
def restart(arena: Arena, fresh: Mask) -> None:
    _forget(arena, fresh)
    _vary_world(arena, fresh)
    _tilt_ground(arena, fresh)
    rules, order, guide, episode = arena.rules, arena.order, arena.guide, arena.episode
    give_orders(arena, fresh)
    episode.crouch = where(fresh & (uniform(arena, fresh) < rules.crouched_start), START_CROUCH, episode.crouch)
    episode.steps_to_shove = where(
        fresh, floor((0.3 + uniform(arena, fresh)) * STEPS_BETWEEN_SHOVES), episode.steps_to_shove
    )
    if rules.orders == TRAVEL:
        flying = fresh & (uniform(arena, fresh) < rules.flying_start) & (order.speed > 0.0)
        guide.speed = where(flying, order.speed * (0.5 + 0.5 * uniform(arena, fresh)), guide.speed)
        guide.stepping = where(flying, 1.0, guide.stepping)
        guide.clock = where(fresh, where(rules.variation > 0.0, uniform(arena, fresh), 0.0), guide.clock)
    change_gait(arena, where(fresh, 1.0, 0.0))
    guide_feet(arena)
    pose_pattern(arena)
    if len(arena.starts):
        choose_start(arena, fresh)
        if rules.orders == FOLLOW:
            follow_script(arena)
        take_scripted_state(arena, fresh)
    else:
        _take_stance(arena, fresh)
    _set_down(arena, fresh)
    take_bearing(arena)
    if rules.orders == RISE:
        sunk = 1.0 - arena.bearing.height / rules.stance_centre.z
        # It finds a way up much sooner when it is in a hurry, so it is given time only once it has one.
        episode.slack = where(fresh, clamp(1.3 * sunk, 0.0, 1.0) * rules.polish, episode.slack)
    draw_legs_in(arena)


@stage
def _forget(arena: Arena, fresh: Mask) -> None:
    """Clear all that the last episode left, which may be NaN."""
    order, guide, episode, nothing = arena.order, arena.guide, arena.episode, zero_vector()
    episode.age, episode.crouch = where(fresh, 0.0, episode.age), where(fresh, 0.0, episode.crouch)
    order.heading, guide.heading = where(fresh, 0.0, order.heading), where(fresh, 0.0, guide.heading)
    guide.speed, guide.sideways = where(fresh, 0.0, guide.speed), where(fresh, 0.0, guide.sideways)
    guide.turning, guide.stepping = where(fresh, 0.0, guide.turning), where(fresh, 0.0, guide.stepping)
    guide.weight = where(fresh, nothing, guide.weight)
    arena.bearing.mean_velocity = where(fresh, nothing, arena.bearing.mean_velocity)
    arena.bearing.drift = where(fresh, nothing, arena.bearing.drift)
    episode.down_time = where(fresh, 0.0, episode.down_time)
    arena.whole.agitation = where(fresh, 0.0, arena.whole.agitation)
    for index in range(len(arena.feet)):
        arena.feet[index].goal = where(fresh, nothing, arena.feet[index].goal)
    for index in range(len(arena.actions)):
        action = arena.actions[index]
        action.given, action.smoothed = where(fresh, 0.0, action.given), where(fresh, 0.0, action.smoothed)
    for index in range(len(arena.contacts)):
        contact = arena.contacts[index]
        contact.mode, contact.stick = where(fresh, 0.0, contact.mode), where(fresh, 0.0, contact.stick)
        contact.shear = where(fresh, nothing, contact.shear)
    for index in range(len(arena.bodies)):
        body = arena.bodies[index]
        body.ground_force, body.push = where(fresh, nothing, body.ground_force), where(fresh, nothing, body.push)
    for index in range(len(arena.links)):
        arena.link_states[index].joint_force = where(fresh, nothing, arena.link_states[index].joint_force)


@stage
def _vary_world(arena: Arena, fresh: Mask) -> None:
    whole, variation = arena.whole, arena.rules.variation
    friction = DEFAULT_FRICTION + either_way(arena, fresh) * variation * FRICTION_SPREAD
    gravity = vector(0.0, 0.0, either_way(arena, fresh) * variation * GRAVITY_SPREAD - 1.0)
    whole.friction, whole.gravity = where(fresh, friction, whole.friction), where(fresh, gravity, whole.gravity)
    strength = 1.0 + either_way(arena, fresh) * variation * STRENGTH_SPREAD
    for index in range(len(arena.muscles)):
        muscle = arena.muscles[index]
        muscle.strength = where(fresh, strength, muscle.strength)
        muscle.activation = where(fresh, muscle.excitation, muscle.activation)
    if arena.rules.levels:
        whole.height_field = where(
            fresh, clamp(floor(arena.episode.level), 0.0, arena.rules.levels - 1) + 1.0, whole.height_field
        )


@stage
def _tilt_ground(arena: Arena, fresh: Mask) -> None:
    """It stands upright on a slope, but at right angles to a wall."""
    whole, rules, up = arena.whole, arena.rules, vector(0.0, 0.0, 1.0)
    if any_lane(rules.wall > 0.0):
        angle = rules.wall
        if rules.graded:
            earned = smaller(arena.episode.level / rules.graded, 1.0)
            # It goes on meeting gentler slopes, so that it can climb whatever the shot has.
            share = where(uniform(arena, fresh) < 0.15, uniform(arena, fresh), 1.0) * earned
            angle *= GENTLEST_WALL + (1.03 - GENTLEST_WALL) * share
        sine, cosine = circle(angle)
        up = vector(-sine, 0.0, cosine)
        whole.ground_normal = where(fresh, up, whole.ground_normal)
    elif any_lane(rules.most_slope > 0.0):
        gradient = rules.least_slope + (rules.most_slope - rules.least_slope) * uniform(arena, fresh)
        sine, cosine = circle(uniform(arena, fresh))
        normal = vector(cosine * gradient, sine * gradient, 1.0)
        whole.ground_normal = where(fresh, normal * (1.0 / length(normal)), whole.ground_normal)
    arena.guide.up = where(fresh, up, arena.guide.up)


@stage
def _take_stance(arena: Arena, fresh: Mask) -> None:
    """In the pattern's pose, give or take."""
    whole, rules, root = arena.whole, arena.rules, arena.link_states[0]
    give = where(rules.wall > 0.0, 0.0, rules.variation * 0.02)
    for index in range(len(arena.axes)):
        joint, axis = arena.axes[index], arena.joint_axes[index]
        angle = arena.pattern_angles[index].value + either_way(arena, fresh) * give
        joint.angle = where(fresh, clamp(angle, axis.lower, axis.upper), joint.angle)
        joint.speed = where(fresh, 0.0, joint.speed)
    start = arena.guide.frame @ rules.stance_root
    if rules.levels:
        # Courses have a level patch at each corner of this grid.
        corner = vector(floor(uniform(arena, fresh) * 2.0), floor(uniform(arena, fresh) * 2.0), 0.0)
        start += corner * TERRAIN_SPREAD
    whole.centre = where(fresh, start, whole.centre)
    whole.orientation = where(fresh, arena.guide.frame, whole.orientation)
    velocity = arena.guide.frame @ vector(arena.guide.speed, 0.0, 0.0)
    root.motion = where(fresh, Spatial(zero_vector(), velocity), root.motion)


@stage
def _set_down(arena: Arena, fresh: Mask) -> None:
    """With its lowest point on the ground; or, if it starts in the air, not under it."""
    whole = arena.whole
    whole.centre_error = where(fresh, zero_vector(), whole.centre_error)
    whole.from_root = where(fresh, 1.0, 0.0)
    place_links(arena)
    lowest = splat(FAR)
    for index in range(len(arena.links)):
        link, state = arena.links[index], arena.link_states[index]
        for each in range(link.first_sphere, link.inner_sphere):
            sphere = arena.spheres[each]
            lowest = smaller(lowest, clearance(arena, state.position + state.rotation @ sphere.centre) - sphere.radius)
    drop = where(arena.cue.airborne > 0.0, smaller(lowest, 0.0), lowest) + where(
        arena.rules.wall > 0.0, FIRST_HOLD, 0.0
    )
    whole.centre -= arena.guide.up * where(fresh & (lowest < FAR), drop, 0.0)


@stage
def shove(arena: Arena) -> None:
    """Now and then, push the root from a random side for a moment."""
    episode, root = arena.episode, arena.bodies[0]
    episode.steps_to_shove -= 1.0
    begins, over = abs(episode.steps_to_shove) < 0.5, episode.steps_to_shove < 0.5 - SHOVE_STEPS
    sine, cosine = circle(uniform(arena, begins))
    force = (0.3 + 0.7 * uniform(arena, begins)) * arena.rules.shove * (1 / (SHOVE_STEPS * STEP))
    root.push = where(begins, vector(cosine, sine, 0.0) * force, where(over, zero_vector(), root.push))
    wait = floor((0.5 + uniform(arena, over)) * STEPS_BETWEEN_SHOVES)
    episode.steps_to_shove = where(over, wait, episode.steps_to_shove)
    arena.whole.pushed = abs(root.push.x) + abs(root.push.y)
