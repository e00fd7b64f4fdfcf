"""Starting a new episode in some lanes of a group, and the shoves that come during one."""

from ....solver.kernels.algebra import (
    Quat,
    circle,
    clamp,
    floor,
    smaller,
    splat,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.compiling import stage
from ....solver.kernels.kinematics import place_links
from ....solver.kernels.lanes import Mask
from ....solver.kernels.spatial import Spatial
from ....solver.kernels.surfaces import FAR, height_above_ground
from ....solver.units import DEFAULT_FRICTION
from .bearing import take_bearing
from .chance import either_way, uniform
from .layout import STEP, TRAVEL, Arena
from .orders import change_gait, give_orders, guide_feet, pose_pattern

START_CROUCH = 1.4  # lifts
SHOVE_STEPS = 3
STEPS_BETWEEN_SHOVES = 100.0
TERRAIN_SPREAD = 16.0


@stage
def restart(arena: Arena, fresh: Mask) -> None:
    _forget(arena, fresh)
    _vary_world(arena, fresh)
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
    _stand_up(arena, fresh)
    take_bearing(arena)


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
    whole.friction = where(fresh, DEFAULT_FRICTION + either_way(arena, fresh) * variation * 0.3, whole.friction)
    whole.gravity = where(fresh, vector(0.0, 0.0, either_way(arena, fresh) * variation * 0.05 - 1.0), whole.gravity)
    strength = 1.0 + either_way(arena, fresh) * variation * 0.1
    for index in range(len(arena.muscles)):
        muscle = arena.muscles[index]
        muscle.strength = where(fresh, strength, muscle.strength)
        muscle.activation = where(fresh, muscle.excitation, muscle.activation)
    if arena.rules.levels:
        whole.height_field = where(
            fresh, clamp(floor(arena.episode.level), 0.0, arena.rules.levels - 1) + 1.0, whole.height_field
        )


@stage
def _stand_up(arena: Arena, fresh: Mask) -> None:
    """In the pattern's pose, give or take, with its lowest point on the ground."""
    whole, rules, root = arena.whole, arena.rules, arena.link_states[0]
    for index in range(len(arena.axes)):
        joint, axis = arena.axes[index], arena.joint_axes[index]
        angle = arena.pattern_angles[index].value + either_way(arena, fresh) * rules.variation * 0.02
        joint.angle = where(fresh, clamp(angle, axis.lower, axis.upper), joint.angle)
        joint.speed = where(fresh, 0.0, joint.speed)
    start = rules.stance_root
    if rules.levels:
        # Courses have a level patch at each corner of this grid.
        corner = vector(floor(uniform(arena, fresh) * 2.0), floor(uniform(arena, fresh) * 2.0), 0.0)
        start += corner * TERRAIN_SPREAD
    whole.centre, whole.centre_error = (
        where(fresh, start, whole.centre),
        where(fresh, zero_vector(), whole.centre_error),
    )
    whole.orientation = where(fresh, Quat(splat(1.0), zero_vector()), whole.orientation)
    root.motion = where(fresh, Spatial(zero_vector(), vector(arena.guide.speed, 0.0, 0.0)), root.motion)
    whole.from_root = where(fresh, 1.0, 0.0)
    place_links(arena)
    lowest = splat(FAR)
    for index in range(len(arena.links)):
        link, state = arena.links[index], arena.link_states[index]
        for each in range(link.first_sphere, link.inner_sphere):
            sphere = arena.spheres[each]
            lowest = smaller(
                lowest, height_above_ground(arena, state.position + state.rotation @ sphere.centre) - sphere.radius
            )
    whole.centre -= vector(0.0, 0.0, where(fresh & (lowest < FAR), lowest, 0.0))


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
