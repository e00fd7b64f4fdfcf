"""Contact with the ground, boxes and solids: an implicit spring and damper with Coulomb friction, and grips.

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
    larger,
    length,
    plus_cross,
    smaller,
    splat,
    sqrt,
    square,
    where,
    zero_vector,
)
from .bridge import any_lane
from .compiling import inlined, stage
from .lanes import Lanes, Mask
from .layout import Batch, ContactMemory, Probe, Sphere, Touch
from .spatial import Articulated, Spatial, at_point, with_contact, wrench_at

STIFFNESS = 600.0  # the whole weight on one sphere presses it in by 1/600 of a leg length
DAMPING = 40.0
RESISTANCE = STIFFNESS * DT + DAMPING  # force for each unit of speed at the substep's end
MARGIN = 0.03  # how far a point might go in a substep beyond what its speed foretells
APART, PRESSING, HELD = 0.0, 1.0, 2.0


@inlined
def _friction(batch: Batch, touch: Touch, push: Lanes, drag: Vec3) -> tuple[Lanes, Lanes]:
    """The share of `drag` that friction and grip can cancel, and the share to try in the next pass.

    Too little friction is harmless and is made up in one pass; too much is not. So a contact that
    was not pressing starts with none, and one that overstepped allows for the slide that follows.
    """
    push *= touch.pressing
    limit = touch.friction * larger(push, 0.0)
    if any_lane(touch.held):
        limit += sqrt(larger(square(touch.hold) - square(smaller(push, 0.0)), 0.0))
    needed = larger(length(drag), 1e-12)
    slide = larger(needed * touch.stick - limit, 0.0) * batch.links[touch.link].slide
    return smaller(limit / needed, 1.0), smaller(limit / (needed + slide * touch.shear_resistance), 1.0)


@inlined
def speed_change(batch: Batch, touch: Touch) -> Vec3:
    """What the last pass added to the point's free velocity."""
    return at_point(batch.link_work[touch.link].acceleration, touch.lever) * DT


@inlined
def _push(touch: Touch, change: Vec3) -> Lanes:
    return touch.free_push - dot(change, touch.normal) * touch.resistance


@inlined
def _drag(touch: Touch, change: Vec3) -> Vec3:
    return touch.free_drag + across(change, touch.normal) * touch.shear_resistance


@inlined
def forget(memory: ContactMemory) -> None:
    memory.mode, memory.shear, memory.stick = splat(APART), zero_vector(), splat(0.0)


@inlined
def note_pressed(batch: Batch, pressed: int, index: int, pressing: Mask) -> int:
    """Append the touch to `pressed` if some lane presses, and return the new count. It takes no branch."""
    entry = batch.pressed[pressed]
    entry.link, entry.touch = batch.touches[index].link, index
    return pressed + any_lane(pressing)


@inlined
def add_touch(
    batch: Batch,
    count: int,
    link: int,
    slot: int,
    sphere: Sphere | Probe,
    near: Mask,
    gap: Lanes,
    normal: Vec3,
    centre: Vec3,
    surface_velocity: Vec3,
) -> int:
    """Append a touch if some lane needs it, and return the new count. It starts from how it ended the last substep."""
    memory = batch.contacts[slot]
    if not any_lane(near):
        forget(memory)
        return count
    touch, motion, body = batch.touches[count], batch.link_states[link].motion, batch.bodies[sphere.body]
    lever = centre - normal * sphere.radius
    coasting = at_point(batch.link_work[link].coasting, lever) + batch.whole.gravity
    velocity = at_point(motion, lever) + plus_cross(coasting, motion.angular, cross(motion.angular, centre)) * DT
    velocity -= surface_velocity
    gripping = body.grip * batch.body_shapes[sphere.body].grip_force > 0.0
    # A grip takes hold only in contact, where its spring starts slack, so it adds no energy.
    held = near & gripping & ((memory.mode > PRESSING) | (gap < 0.0))
    body.holds += where(held, 1.0, 0.0)
    # The damper works only on the part of the substep's travel that lies below the surface.
    spring = gap * -STIFFNESS - where(held, 0.0, larger(gap, 0.0)) * (DAMPING / DT)
    push = spring - dot(velocity, normal) * RESISTANCE
    pressing = near & ((memory.mode > APART) | held | (push > 0.0))

    touch.link, touch.body, touch.memory = link, sphere.body, slot
    touch.near, touch.held, touch.lever, touch.normal = near, held, lever, normal
    touch.free_velocity, touch.free_push = velocity, push
    touch.free_drag = across(memory.shear * STIFFNESS + velocity * RESISTANCE, normal)
    touch.pressing, touch.stick = where(pressing, 1.0, 0.0), where(pressing, memory.stick, 0.0)
    touch.friction, touch.solid = batch.whole.friction, splat(-1.0)
    touch.resistance = touch.shear_resistance = splat(RESISTANCE)
    return count + 1


@inlined
def with_touch(subtree: Articulated, touch: Touch) -> Articulated:
    mass = touch.stick * (touch.shear_resistance * DT)
    return with_contact(subtree, touch.lever, mass, touch.normal, touch.pressing * (touch.resistance * DT) - mass)


@inlined
def touch_wrench(touch: Touch) -> Spatial:
    return wrench_at(touch.lever, touch.normal * (touch.free_push * touch.pressing) - touch.free_drag * touch.stick)


@stage
def relinearise_touches(batch: Batch, count: int, unsettled: Mask) -> int:
    """Returns how many are now `pressed`."""
    pressed = 0
    for index in range(count):
        touch = batch.touches[index]
        change = speed_change(batch, touch)
        push, stick = _push(touch, change), splat(0.0)
        pressing = touch.near & (push > -touch.hold)
        if any_lane(pressing):
            stick = where(pressing, _friction(batch, touch, push, _drag(touch, change))[1], 0.0)
        touch.stick = where(unsettled, stick, touch.stick)
        touch.pressing = where(unsettled, where(pressing, 1.0, 0.0), touch.pressing)
        pressed = note_pressed(batch, pressed, index, touch.pressing > 0.0)
    return pressed


@stage
def pushes_and_pulls(batch: Batch, pressed: int) -> tuple[Lanes, Lanes]:
    """The sum of the last pass's normal forces that push, and of those that pull harder than they may."""
    pushes, pulls = splat(0.0), splat(0.0)
    for index in range(pressed):
        touch = batch.touches[batch.pressed[index].touch]
        push = _push(touch, speed_change(batch, touch)) * touch.pressing
        pushes, pulls = pushes + larger(push, 0.0), pulls + larger(-push - touch.hold, 0.0)
    return pushes, pulls


@stage
def settle_touches(
    batch: Batch, count: int, pushes: Lanes, pulls: Lanes, sense_weight: float, is_last: bool
) -> tuple[Spatial, Mask]:
    """The wrench of all contacts about the root's pivot, and the lanes that have any."""
    # A pull is dropped, and with it as much of the push: that much only balanced it, and alone would be a free kick.
    kept = larger(1.0 - pulls / larger(pushes, 1e-12), 0.0)
    total, total_push = Spatial(zero_vector(), zero_vector()), splat(0.0)
    for index in range(count):
        touch = batch.touches[index]
        body, memory, change = batch.bodies[touch.body], batch.contacts[touch.memory], speed_change(batch, touch)
        push, body.holds = _push(touch, change), splat(0.0)
        lasts = touch.near & (push > -touch.hold)
        if not any_lane(lasts | (touch.pressing > 0.0)):
            forget(memory)
            touch.force = zero_vector()
            continue
        drag = _drag(touch, change)
        stick, next_stick = _friction(batch, touch, push, drag)
        push = larger(push, -touch.hold) * touch.pressing
        force = touch.force = (touch.normal * push - drag * smaller(stick, touch.stick)) * kept

        sliding = across(touch.free_velocity + change, touch.normal)
        memory.mode = where(lasts, where(touch.held, HELD, PRESSING), APART)
        memory.shear = where(lasts, (across(memory.shear, touch.normal) + sliding * DT) * stick, zero_vector())
        memory.stick = where(lasts, next_stick, 0.0)
        body.ground_force += force * sense_weight
        body.rubbing += abs(push) * length(sliding) * sense_weight
        if is_last:  # for `sense_joint_forces`
            batch.link_work[touch.link].bias -= wrench_at(touch.lever, force)
        place = batch.link_states[touch.link].position + touch.lever
        total = Spatial(plus_cross(total.angular, place, force), total.linear + force)
        total_push += abs(push)
    return total, total_push > 0.0
