"""Finds the touches of one substep: the spheres that may meet the ground, a box or a solid."""

from ..units import DT
from .algebra import dot, larger, length_bound, splat, where, zero_vector
from .bridge import any_lane
from .compiling import inlined, stage
from .contact import MARGIN, add_touch, note_pressed
from .height_fields import FAR, field_distances, field_view, is_clear, no_field
from .lanes import Lanes
from .layout import Batch
from .props import soften_touches
from .solids import near_creature, touch_solids
from .surfaces import box_distances, plane_clearance


@inlined
def _margin(batch: Batch, index: int) -> Lanes:
    motion = batch.link_states[index].motion
    return MARGIN + (length_bound(motion.linear) + length_bound(motion.angular) * batch.links[index].reach) * DT


@inlined
def _add_touches(batch: Batch, any_field: bool, boxed: bool, solids: int, jolt: Lanes) -> int:
    """`solids` is how many are near, or -1 if there is nothing to look for and nothing to forget."""
    clearance, still = plane_clearance(batch), zero_vector()
    count, plane, on_field = 0, batch.whole.ground_normal, batch.whole.height_field > 0.0
    view = field_view(batch) if any_field else no_field()
    for index in range(len(batch.links)):
        if solids >= 0:
            count = touch_solids(batch, count, index, solids, jolt)
        link, state, work = batch.links[index], batch.link_states[index], batch.link_work[index]
        height, margin, before = clearance + dot(plane, state.position), _margin(batch, index), count
        by_field = on_field
        if any_field:
            by_field &= ~is_clear(batch, view, state.position, link.reach + margin)
        if not (work.touched or boxed or any_lane(by_field | (height - link.reach < margin))):
            continue
        for slot in range(link.first_sphere, link.sphere_end if any_field or boxed else link.inner_sphere):
            sphere = batch.spheres[slot]
            centre = state.rotation @ sphere.centre
            gap, normal, point = height + dot(plane, centre) - sphere.radius, plane, state.position + centre
            if slot >= link.inner_sphere:
                gap = splat(FAR)
            if any_field and any_lane(by_field):
                distance, way = field_distances(batch, view, by_field, point, sphere.radius + margin)
                gap, normal = where(by_field, distance - sphere.radius, gap), where(by_field, way, normal)
            count = add_touch(batch, count, index, slot, sphere, gap < margin, gap, normal, centre, still)
            if boxed:
                distance, normal = box_distances(batch, point)
                gap, other = distance - sphere.radius, slot + len(batch.spheres)
                count = add_touch(batch, count, index, other, sphere, gap < margin, gap, normal, centre, still)
        work.touched = count - before
    return count


@stage
def find_touches(batch: Batch) -> tuple[int, int]:
    """Fill `touches` and `pressed`, in the order of the links, and return how many each has."""
    any_field, boxed, pressed = any_lane(batch.whole.height_field > 0.0), len(batch.boxes) > 0, 0
    solids, jolt = near_creature(batch) if len(batch.solids) else (-1, splat(0.0))
    # Two calls, so that a plane gets code of its own, which keeps everything in registers.
    if any_field or boxed or solids >= 0:
        count = _add_touches(batch, any_field, boxed, solids, jolt)
        if len(batch.props):
            soften_touches(batch, count, solids)
    else:
        count = _add_touches(batch, False, False, -1, jolt)
    for index in range(count):
        touch = batch.touches[index]
        body = batch.bodies[touch.body]
        touch.hold = splat(0.0)
        if any_lane(touch.held):
            share = body.grip * batch.body_shapes[touch.body].grip_force / larger(body.holds, 1.0)
            touch.hold = where(touch.held, share, 0.0)
        pressed = note_pressed(batch, pressed, index, touch.pressing > 0.0)
    return count, pressed
