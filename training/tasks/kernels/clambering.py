"""Follows a planned climb. Unlike other motions it has a place in the world, as its holds must meet the wall."""

from ....solver.kernels.algebra import Vec3, clamp, dot, larger, length, smaller, splat, vector, where
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask
from .chance import either_way
from .layout import TaskBatch
from .measuring import horizontal, huber, in_frame, squared
from .motion_planner import motion
from .orders import yaw
from .sense_rows import put, put_vector

OUT_OF_PLACE, ASKEW = 0.09, 0.02  # leg lengths and turns, either way, by which it may stand as it begins
MOST_AIM = 0.4  # radians
COMING = 3  # steps
FELT = 0.002  # weights


@inlined
def _centre(batch: TaskBatch) -> Vec3:
    """Of mass, from where the climb begins."""
    return in_frame(batch.whole.centre - batch.order.site + batch.whole.centre_error, batch.reference.heading_frame)


@inlined
def _place(batch: TaskBatch, index: int) -> Vec3:
    hold = batch.holds[index]
    state = batch.link_states[hold.link]
    from_centre = state.position + state.rotation @ hold.centre - batch.whole.root_to_centre
    return _centre(batch) + in_frame(from_centre, batch.reference.heading_frame)


@stage
def clamber(batch: TaskBatch, advancing: bool) -> None:
    """Heights are taken from a level that rises with the plan, so that each step up the wall is like the last."""
    motion(batch, advancing)
    reference, measured, centre = batch.reference, batch.measured, _centre(batch)
    frame = batch.wall_frames[reference.frame]
    reference.height, measured.height = frame.centre.z - frame.level, centre.z - frame.level
    measured.drift = horizontal(centre - frame.centre)
    tall = clamp(((centre.z - reference.goal_height) / batch.settings.stance_centre.z - 0.55) * (1 / 0.3), 0.0, 1.0)
    measured.risen = tall * clamp((measured.upright - 0.4) * (1 / 0.45), 0.0, 1.0)
    for index in range(len(batch.coming_poses)):
        batch.coming_poses[index].height -= frame.level
    for index in range(len(batch.coming_feet)):
        batch.coming_feet[index].position -= vector(0.0, 0.0, frame.level)
    for index in range(len(batch.holds)):
        _aim_limb(batch, index)


@stage
def _aim_limb(batch: TaskBatch, index: int) -> None:
    """Moves the reflex's targets: so that a free limb meets its hold, and one that holds on puts the trunk in place."""
    frame, count, tuning = batch.reference.frame, len(batch.hold_axes), batch.tuning
    planned = batch.frame_holds[frame * len(batch.holds) + index]
    miss = planned.place - _place(batch, index)
    carried = miss  # what it would be with the limb's own joints as planned
    for row in range(count):
        if batch.hold_axes[row].hold == index:
            axis = batch.hold_axes[row].axis
            astray = batch.axes[axis].angle - batch.joint_references[axis].angle
            carried += batch.frame_hold_axes[frame * count + row].lever * astray
    has_hold = (planned.closed > 0.0) & (squared(batch.bodies[batch.holds[index].body].ground_force) > 0.0)
    shift = carried * tuning.reaching - planned.normal * (planned.closed * tuning.pressing)
    shift = where(has_hold, miss * -tuning.settling, shift) * planned.aimed
    for row in range(count):
        if batch.hold_axes[row].hold == index:
            turn = dot(batch.frame_hold_axes[frame * count + row].aim, shift)
            batch.joint_references[batch.hold_axes[row].axis].target += clamp(turn, -MOST_AIM, MOST_AIM)


@stage
def meet_wall(batch: TaskBatch, fresh: Mask) -> None:
    """Puts a body that has its first pose where the plan has it."""
    whole, frame = batch.whole, batch.wall_frames[batch.reference.frame]
    loose = frame.loose * smaller(batch.settings.variation, 1.0)
    shift = vector(either_way(batch, fresh), either_way(batch, fresh) * 0.5, 0.0) * (loose * OUT_OF_PLACE)
    site = frame.site * (0.0 if len(batch.boxes) else 1.0)
    for index in range(len(batch.boxes)):
        size = batch.boxes[index].half_size
        batch.boxes[index].half_size = where(fresh, vector(size.x, size.y, batch.reference.goal_height), size)
    whole.centre = where(fresh, site + frame.centre + shift - whole.centre_error, whole.centre)
    whole.orientation = where(
        fresh, yaw(either_way(batch, fresh) * loose * ASKEW) * whole.orientation, whole.orientation
    )
    batch.order.site = where(fresh, site, batch.order.site)


@stage
def close_holds(batch: TaskBatch) -> None:
    """Left alone, a gripper holds on while the plan has it closed."""
    for index in range(len(batch.holds)):
        body, planned = batch.holds[index].body, batch.frame_holds[batch.reference.frame * len(batch.holds) + index]
        habit = planned.closed * (1.0 + 2.0 * batch.tuning.firm_grip) - batch.tuning.firm_grip
        batch.bodies[body].grip = clamp(habit + batch.actions[batch.roles[body].grip_action].smoothed, 0.0, 1.0)


@stage
def holds(batch: TaskBatch, row: int) -> int:
    reference, count, later = batch.reference, len(batch.holds), batch.reference.frame
    for _ in range(COMING):
        later = batch.frames[later].next
    for index in range(count):
        now, soon = batch.frame_holds[reference.frame * count + index], batch.frame_holds[later * count + index]
        place, force = _place(batch, index), batch.bodies[batch.holds[index].body].ground_force
        row = put_vector(batch, put_vector(batch, row, place - now.place), soon.place - now.place)
        row = put_vector(batch, row, in_frame(force, reference.heading_frame))
        row = put(batch, row, clamp(_gap(batch, index, place), 0.0, 0.1))
        row = put(batch, row, smaller(length(force) * (1 / FELT), 1.0))
        row = put(batch, put(batch, put(batch, row, now.closed), now.share), soon.share)
    return row


@inlined
def _gap(batch: TaskBatch, index: int, place: Vec3) -> Lanes:
    before, above = batch.reference.goal_distance - place.x, place.z - batch.reference.goal_height
    return smaller(length(vector(larger(before, 0.0), 0.0, larger(above, 0.0))), place.z) - batch.holds[index].radius


@stage
def hold_places(batch: TaskBatch, legs: int) -> Lanes:
    """Hands and feet away from the places that a climb's plan has for them."""
    total, count = splat(0.0), len(batch.holds)
    for index in range(count):
        total += huber(
            squared(_place(batch, index) - batch.frame_holds[batch.reference.frame * count + index].place), 0.03
        )
    return total * (1 / max(count, 1))


@stage
def holding(batch: TaskBatch, legs: int) -> Lanes:
    """A hand or a foot that is off the wall while it should hold on, or on it while it should move."""
    total, count = splat(0.0), len(batch.holds)
    for index in range(count):
        planned = batch.frame_holds[batch.reference.frame * count + index]
        touching = smaller(length(batch.bodies[batch.holds[index].body].ground_force) * (1 / FELT), 1.0)
        hovering = (1.0 - touching) * clamp(0.5 + _gap(batch, index, _place(batch, index)) * 15.0, 0.5, 1.5)
        total += planned.share * hovering + (1.0 - planned.closed) * touching * 0.5
    return total * (1 / max(count, 1))
