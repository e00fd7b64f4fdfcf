"""Contact with the ground and the boxes: an implicit spring and damper with Coulomb friction, and grips.

A contact is linear once it is known whether it presses and how well it sticks. Each pass of the
articulated-body algorithm solves with one such choice and makes the next. After the last pass the
forces are cut back into the friction cone, and only those forces change the creature's momentum.
"""

from ..units import DT
from .algebra import (
    Vec3,
    across,
    cross,
    dot,
    isotropic,
    larger,
    length,
    length_bound,
    outer,
    plus_cross,
    smaller,
    splat,
    sqrt,
    square,
    symmetric,
    where,
    zero_vector,
)
from .bridge import any_lane
from .compiling import inlined, stage
from .lanes import Lanes, Mask
from .layout import Batch, Touch
from .spatial import Articulated, Spatial, at_point, point_load, wrench_at
from .surfaces import box_distances, field_distances, ground_plane

STIFFNESS = 600.0  # the whole weight on one sphere presses it in by 1/600 of a leg length
DAMPING = 40.0
RESISTANCE = STIFFNESS * DT + DAMPING  # force for each unit of speed at the substep's end
MARGIN = 0.03  # how far a point might go in a substep beyond what its speed foretells
LEAST_SLIDING_MASS = 0.005
APART, PRESSING, HELD = 0.0, 1.0, 2.0


@inlined
def _friction(batch: Batch, touch: Touch, push: Lanes, drag: Vec3) -> tuple[Lanes, Lanes]:
    """The share of `drag` that friction and grip can cancel, and the share to try in the next pass.

    Too little friction is harmless and is made up in one pass; too much is not. So a contact that
    was not pressing starts with none, and one that overstepped allows for the slide that follows.
    """
    push *= touch.pressing
    limit = batch.whole.friction * larger(push, 0.0) + sqrt(
        larger(square(touch.hold) - square(smaller(push, 0.0)), 0.0)
    )
    needed = larger(length(drag), 1e-12)
    slide = larger(needed * touch.stick - limit, 0.0) * DT / (batch.links[touch.link].mass + LEAST_SLIDING_MASS)
    return smaller(limit / needed, 1.0), smaller(limit / (needed + slide * RESISTANCE), 1.0)


@inlined
def _forces_if_stuck(touch: Touch, velocity: Vec3) -> tuple[Lanes, Vec3]:
    """The normal force, and the drag that friction would have to cancel."""
    parting = dot(velocity, touch.normal)
    return touch.spring - parting * RESISTANCE, touch.shear_force + (velocity - touch.normal * parting) * RESISTANCE


@inlined
def _solved_velocity(batch: Batch, touch: Touch) -> Vec3:
    return touch.free_velocity + at_point(batch.link_work[touch.link].acceleration, touch.lever) * DT


@stage
def _add_touch(
    batch: Batch, count: int, link: int, slot: int, near: Mask, gap: Lanes, normal: Vec3, centre: Vec3
) -> int:
    """Append a touch if some lane needs it, and return the new count."""
    memory = batch.contacts[slot]
    if not any_lane(near):
        memory.mode, memory.shear, memory.stick = splat(APART), zero_vector(), splat(0.0)
        return count
    sphere, touch = batch.spheres[slot % len(batch.spheres)], batch.touches[count]
    motion, body = batch.link_states[link].motion, batch.bodies[sphere.body]
    lever = centre - normal * sphere.radius
    inward = cross(motion.angular, cross(motion.angular, centre))
    coasting = at_point(batch.link_work[link].coasting, lever) + inward + batch.whole.gravity
    gripping = body.grip * batch.body_shapes[sphere.body].grip_force > 0.0
    # A grip takes hold only in contact, where its spring starts slack, so it adds no energy.
    held = near & gripping & ((memory.mode > PRESSING) | (gap < 0.0))
    body.holds += where(held, 1.0, 0.0)

    touch.link, touch.body, touch.memory = link, sphere.body, slot
    touch.near, touch.held, touch.lever, touch.normal = near, held, lever, normal
    touch.free_velocity = at_point(motion, lever) + coasting * DT
    # The damper works only on the part of the substep's travel that lies below the surface.
    touch.spring = gap * -STIFFNESS - where(held, 0.0, larger(gap, 0.0)) * (DAMPING / DT)
    touch.shear_force = across(memory.shear, normal) * STIFFNESS
    return count + 1


@stage
def find_touches(batch: Batch) -> int:
    """Fill `touches`, in the order of the links, and return how many there are."""
    plane, clearance = ground_plane(batch)
    on_field, boxed = batch.whole.height_field > 0.0, len(batch.boxes) > 0
    any_field, level = any_lane(on_field), ~(abs(plane.x) + abs(plane.y) > 0.0)
    all_level = not any_lane(~level)
    count = 0
    for index in range(len(batch.links)):
        link, state, up = batch.links[index], batch.link_states[index], batch.link_work[index].up
        height = clearance + dot(plane, state.position)
        margin = MARGIN + (length_bound(state.motion.linear) + length_bound(state.motion.angular) * link.reach) * DT
        for slot in range(link.first_sphere, link.sphere_end if any_field or boxed else link.inner_sphere):
            sphere = batch.spheres[slot]
            rise = dot(up, sphere.centre)
            if not all_level:
                rise = where(level, rise, dot(plane, state.rotation @ sphere.centre))
            gap, normal = height + rise - sphere.radius, plane
            near = gap < margin
            if slot >= link.inner_sphere:
                near &= on_field
            if not (boxed or any_lane(near | (batch.contacts[slot].mode > APART))):
                continue
            centre = state.rotation @ sphere.centre
            if any_lane(near & on_field):
                distance, way = field_distances(batch, near & on_field, state.position + centre, sphere.radius + margin)
                gap, normal = where(on_field, distance - sphere.radius, gap), where(on_field, way, normal)
                near &= gap < margin
            count = _add_touch(batch, count, index, slot, near, gap, normal, centre)
            if boxed:
                distance, normal = box_distances(batch, state.position + centre)
                gap = distance - sphere.radius
                count = _add_touch(batch, count, index, slot + len(batch.spheres), gap < margin, gap, normal, centre)

    # The first pass starts from how each contact ended the substep before.
    for index in range(count):
        touch = batch.touches[index]
        body, memory = batch.bodies[touch.body], batch.contacts[touch.memory]
        hold = where(touch.held, body.grip * batch.body_shapes[touch.body].grip_force / larger(body.holds, 1.0), 0.0)
        push, _ = _forces_if_stuck(touch, touch.free_velocity)
        pressing = touch.near & ((memory.mode > APART) | touch.held | (push > 0.0))
        touch.hold, touch.pressing = hold, where(pressing, 1.0, 0.0)
        touch.stick = where(pressing, memory.stick, 0.0)
    return count


@inlined
def touch_load(touch: Touch) -> Articulated:
    push, drag = _forces_if_stuck(touch, touch.free_velocity)
    normal, stick = touch.normal, touch.stick * (RESISTANCE * DT)
    inertia = isotropic(stick) + symmetric(outer(normal * (touch.pressing * (RESISTANCE * DT) - stick), normal))
    return point_load(inertia, normal * (push * touch.pressing) - drag * touch.stick, touch.lever)


@stage
def relinearise_touches(batch: Batch, count: int, unsettled: Mask) -> None:
    for index in range(count):
        touch = batch.touches[index]
        push, drag = _forces_if_stuck(touch, _solved_velocity(batch, touch))
        pressing = touch.near & (push > -touch.hold)
        touch.stick = where(unsettled, where(pressing, _friction(batch, touch, push, drag)[1], 0.0), touch.stick)
        touch.pressing = where(unsettled, where(pressing, 1.0, 0.0), touch.pressing)


@stage
def pushes_and_pulls(batch: Batch, count: int) -> tuple[Lanes, Lanes]:
    """The sum of the last pass's normal forces that push, and of those that pull harder than they may."""
    pushes, pulls = splat(0.0), splat(0.0)
    for index in range(count):
        touch = batch.touches[index]
        push = _forces_if_stuck(touch, _solved_velocity(batch, touch))[0] * touch.pressing
        pushes, pulls = pushes + larger(push, 0.0), pulls + larger(-push - touch.hold, 0.0)
    return pushes, pulls


@stage
def settle_touches(batch: Batch, count: int, pushes: Lanes, pulls: Lanes, sense_weight: float) -> tuple[Spatial, Mask]:
    """The wrench of all contacts about the root's pivot, and the lanes that have any."""
    # A pull is dropped, and with it as much of the push: that much only balanced it, and alone would be a free kick.
    kept = larger(1.0 - pulls / larger(pushes, 1e-12), 0.0)
    total, total_push = Spatial(zero_vector(), zero_vector()), splat(0.0)
    for index in range(count):
        touch = batch.touches[index]
        body, memory = batch.bodies[touch.body], batch.contacts[touch.memory]
        velocity = _solved_velocity(batch, touch)
        push, drag = _forces_if_stuck(touch, velocity)
        lasts = touch.near & (push > -touch.hold)
        stick, next_stick = _friction(batch, touch, push, drag)
        push = larger(push, -touch.hold) * touch.pressing
        force = (touch.normal * push - drag * smaller(stick, touch.stick)) * kept

        sliding = across(velocity, touch.normal)
        memory.mode = where(lasts, where(touch.held, HELD, PRESSING), APART)
        memory.shear = where(lasts, (touch.shear_force * (1 / STIFFNESS) + sliding * DT) * stick, zero_vector())
        memory.stick = where(lasts, next_stick, 0.0)
        body.holds = splat(0.0)
        body.ground_force += force * sense_weight
        body.rubbing += abs(push) * length(sliding) * sense_weight
        batch.link_work[touch.link].bias -= wrench_at(touch.lever, force)
        place = batch.link_states[touch.link].position + touch.lever
        total = Spatial(plus_cross(total.angular, place, force), total.linear + force)
        total_push += abs(push)
    return total, total_push > 0.0
