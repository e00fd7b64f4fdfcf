"""Starts a new episode in some lanes of a group, from the task's tables of grounds, orders and starts."""

from ....solver.kernels.algebra import Vec3, clamp, floor, smaller, splat, vector, where, zero_vector
from ....solver.kernels.bridge import any_lane
from ....solver.kernels.compiling import stage
from ....solver.kernels.height_fields import FAR
from ....solver.kernels.kinematics import place_links
from ....solver.kernels.lanes import Lanes, Mask
from ....solver.kernels.spatial import Spatial
from ....solver.units import DEFAULT_FRICTION
from .chance import any_row, either_way, uniform
from .clambering import meet_wall
from .gait_planner import change_gait, within_ability
from .layout import TaskBatch
from .measuring import clearance, horizontal
from .orders import draw_orders, tipping
from .planners import plan
from .shoves import STEPS_BETWEEN_SHOVES

FRICTION_SPREAD, GRAVITY_SPREAD, STRENGTH_SPREAD = 0.3, 0.05, 0.1  # either way, for each unit of variation
POSE_SPREAD = 0.02  # radians, likewise


@stage
def restart(batch: TaskBatch, fresh: Mask) -> None:
    # An order that it failed is tried again for the rest of its time, or hard ones would get the least practice.
    episode = batch.episode
    failed = (episode.ending > 0.0) & (episode.ending < len(batch.chosen_endings) - 0.5)
    again = fresh & failed & (episode.steps_to_order > 0.5) & (batch.settings.strictness > 0.0)
    _forget(batch, fresh)
    _vary_world(batch, fresh)
    origin, depth = _draw_ground(batch, fresh)
    draw_orders(batch, fresh & ~again)
    _draw_start(batch, fresh, again)
    change_gait(batch, where(fresh, 1.0, 0.0))
    plan(batch.settings.planner, batch, False)
    _take_pose(batch, fresh, origin)
    _set_down(batch, fresh, depth)
    if len(batch.wall_frames):
        meet_wall(batch, fresh)
    plan(batch.settings.planner, batch, False)  # again, as it measures the body


@stage
def _forget(batch: TaskBatch, fresh: Mask) -> None:
    """Clear all that the last episode left, which may be NaN."""
    order, reference, episode, measured = batch.order, batch.reference, batch.episode, batch.measured
    nothing = zero_vector()
    episode.age, episode.down_time = where(fresh, 0.0, episode.age), where(fresh, 0.0, episode.down_time)
    order.heading, reference.heading = where(fresh, 0.0, order.heading), where(fresh, 0.0, reference.heading)
    reference.turning, reference.weight = where(fresh, 0.0, reference.turning), where(fresh, nothing, reference.weight)
    reference.up = where(fresh, vector(0.0, 0.0, 1.0), reference.up)
    measured.velocity_error = where(fresh, nothing, measured.velocity_error)
    measured.drift = where(fresh, nothing, measured.drift)
    whole = batch.whole
    whole.agitation, whole.time = where(fresh, 0.0, whole.agitation), where(fresh, 0.0, whole.time)
    for index in range(len(batch.feet)):
        batch.foot_references[index].goal = where(fresh, nothing, batch.foot_references[index].goal)
    for index in range(len(batch.actions)):
        action = batch.actions[index]
        action.given, action.smoothed = where(fresh, 0.0, action.given), where(fresh, 0.0, action.smoothed)
    for index in range(len(batch.contacts)):
        contact = batch.contacts[index]
        contact.mode, contact.stick = where(fresh, 0.0, contact.mode), where(fresh, 0.0, contact.stick)
        contact.shear = where(fresh, nothing, contact.shear)
    for index in range(len(batch.bodies)):
        body = batch.bodies[index]
        body.ground_force, body.push = where(fresh, nothing, body.ground_force), where(fresh, nothing, body.push)
    for index in range(len(batch.links)):
        batch.link_states[index].joint_force = where(fresh, nothing, batch.link_states[index].joint_force)


@stage
def _vary_world(batch: TaskBatch, fresh: Mask) -> None:
    whole, episode, variation = batch.whole, batch.episode, batch.settings.variation
    friction = DEFAULT_FRICTION + either_way(batch, fresh) * variation * FRICTION_SPREAD
    gravity = vector(0.0, 0.0, either_way(batch, fresh) * variation * GRAVITY_SPREAD - 1.0)
    if len(batch.strokes):
        gravity *= batch.strokes[0].gravity
    whole.friction, whole.gravity = where(fresh, friction, whole.friction), where(fresh, gravity, whole.gravity)
    strength = 1.0 + either_way(batch, fresh) * variation * STRENGTH_SPREAD
    for index in range(len(batch.muscles)):
        muscle = batch.muscles[index]
        muscle.strength = where(fresh, strength * batch.muscle_gains[index].gain, muscle.strength)
        muscle.activation = where(fresh, muscle.excitation, muscle.activation)
    first_shove = floor((0.3 + uniform(batch, fresh)) * STEPS_BETWEEN_SHOVES)
    episode.steps_to_shove = where(fresh, first_shove, episode.steps_to_shove)


@stage
def _draw_ground(batch: TaskBatch, fresh: Mask) -> tuple[Vec3, Lanes]:
    """One of those at the creature's level. Returns where it starts on it, and how far pressed in."""
    whole, levels, origin, depth = batch.whole, batch.settings.levels, zero_vector(), splat(0.0)
    count = len(batch.ground_choices) // levels
    if count > 0:
        first = clamp(floor(batch.episode.level), 0.0, levels - 1) * count
        choice = batch.ground_choices[first + any_row(batch, fresh, count)]
        whole.ground_normal = where(fresh, choice.normal, whole.ground_normal)
        whole.height_field = where(fresh, choice.height_field, whole.height_field)
        batch.reference.up = where(fresh, choice.up, batch.reference.up)
        origin, depth = choice.origin, choice.depth
    return origin, depth


@stage
def _draw_start(batch: TaskBatch, fresh: Mask, again: Mask) -> None:
    reference, gait, speed = batch.reference, batch.gait, within_ability(batch, batch.order.speed)
    drawn, low, high = uniform(batch, fresh), splat(0.0), splat(len(batch.start_choices) - 1)
    while any_lane(low < high):
        middle = floor((low + high) * 0.5)
        is_beyond = ~(batch.start_choices[middle].cumulative_chance > drawn) & (low < high)
        low, high = where(is_beyond, middle + 1.0, low), where(is_beyond, high, middle)
    choice = batch.start_choices[low]
    batch.episode.start, moving = where(fresh, low, batch.episode.start), where(again, 1.0, choice.moving)
    reference.frame, gait.crouch = where(fresh, choice.frame, reference.frame), where(fresh, choice.crouch, gait.crouch)
    gait.stepping = where(fresh, where(abs(speed) > 0.0, moving, 0.0), gait.stepping)
    ahead = speed * moving * (0.5 + 0.5 * uniform(batch, fresh))
    reference.velocity = where(fresh, vector(ahead, 0.0, 0.0), reference.velocity)
    gait.clock = where(fresh, where(batch.settings.variation > 0.0, uniform(batch, fresh), 0.0), gait.clock)


@stage
def _take_pose(batch: TaskBatch, fresh: Mask, origin: Vec3) -> None:
    """The start's own pose if it has one, and else the reference's; give or take."""
    whole, settings, root, axes = batch.whole, batch.settings, batch.link_states[0], len(batch.axes)
    upright = tipping(batch.reference.up)
    whole.centre = where(fresh, upright @ settings.stance_root + origin, whole.centre)
    reference = batch.reference
    motion = Spatial(upright @ reference.spin, upright @ reference.velocity)
    whole.orientation = where(
        fresh,
        upright * reference.orientation if len(batch.strides) + len(batch.strokes) else upright,
        whole.orientation,
    )
    root.motion = where(fresh, motion, root.motion)
    for index in range(axes):
        joint = batch.axes[index]
        joint.angle = where(fresh, batch.joint_references[index].angle, joint.angle)
        joint.speed = where(fresh, batch.joint_references[index].speed, joint.speed)
    rows = where(fresh, batch.episode.start, 0.0)
    choice = batch.start_choices[rows]
    posed = fresh & (choice.posed > 0.0)
    whole.centre += vector(0.0, 0.0, where(fresh & ~posed, choice.root_height, 0.0))
    if any_lane(posed):
        whole.centre = where(posed, horizontal(whole.centre) + vector(0.0, 0.0, choice.root_height), whole.centre)
        whole.orientation = where(posed, choice.orientation, whole.orientation)
        root.motion = where(posed, Spatial(choice.root_spin, choice.root_velocity), root.motion)
        for index in range(axes):
            joint, given = batch.axes[index], batch.start_joints[rows * axes + index]
            joint.angle, joint.speed = where(posed, given.angle, joint.angle), where(posed, given.speed, joint.speed)
    spread = settings.variation * POSE_SPREAD * (1.0 - settings.gripping)  # or some foot would miss its hold
    for index in range(axes):
        joint, axis = batch.axes[index], batch.joint_axes[index]
        angle = clamp(joint.angle + either_way(batch, fresh) * spread, axis.lower, axis.upper)
        joint.angle = where(fresh, angle, joint.angle)


@stage
def _set_down(batch: TaskBatch, fresh: Mask, depth: Lanes) -> None:
    """With its lowest point on the ground; or, if it starts in the air, not under it."""
    whole = batch.whole
    whole.centre_error = where(fresh, zero_vector(), whole.centre_error)
    whole.from_root = where(fresh, 1.0, 0.0)
    place_links(batch)
    if len(batch.strides):  # the velocity that it was given is that of the centre of mass, not of the root
        whole.velocity = where(
            fresh, tipping(batch.reference.up) @ (batch.reference.velocity + batch.reference.sway), whole.velocity
        )
    lowest = splat(FAR)
    for index in range(len(batch.links)):
        link, state = batch.links[index], batch.link_states[index]
        for each in range(link.first_sphere, link.inner_sphere):
            sphere = batch.spheres[each]
            lowest = smaller(lowest, clearance(batch, state.position + state.rotation @ sphere.centre) - sphere.radius)
    drop = where(batch.reference.airborne > 0.0, smaller(lowest, 0.0), lowest) + depth
    whole.centre -= batch.reference.up * where(fresh & (lowest < FAR), drop, 0.0)
