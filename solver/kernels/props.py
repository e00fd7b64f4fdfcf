"""Loose props: rigid bodies that the creature pushes about, and that rest on the ground, on solids and on each other.

The creature's touches on a prop are made as soft as the prop is light, which is what eliminating the prop from the
implicit solve would give. The prop then takes the opposite forces, so momentum is kept. Its own contacts are rigid,
and are solved by sequential impulses.
"""

from ..units import DT
from .algebra import (
    Vec3,
    across,
    as_matrix,
    conjugate,
    cross,
    dot,
    inverse,
    isotropic,
    larger,
    length,
    length_bound,
    smaller,
    splat,
    spun,
    turned,
    vector,
    where,
    zero_vector,
)
from .bridge import any_lane, wide
from .compiling import inlined, stage
from .contact import MARGIN, RESISTANCE
from .height_fields import FAR, field_distances, field_view
from .lanes import Lanes, Mask, Real
from .layout import Batch, PropContact, PropWork
from .meshes import squared_outside
from .solids import find_surfaces, gap_of, memory_row, shortlist
from .spatial import Spatial, at_point, free_acceleration, power, rigid_body, with_contact, wrench_at
from .surfaces import box_distances, plane_clearance

SWEEPS = 8
SLOP = 3e-4  # of overlap that is left alone, so that a resting prop keeps its contacts
RECOVERY, FASTEST_RECOVERY = 0.2 / DT, 0.1  # the speed at which the rest is undone: for each unit of it, and at most
STILL, ASLEEP = 0.005, 32.0  # a prop that is slower than this for so many substeps sleeps until it is disturbed
SUPPORT = 8.0  # the mass that a support adds for each unit of force on it, beyond the prop's own weight
ROLLING = 0.3  # the rate at which spin dies down on a surface, or a ball would roll for ever
MOST_TURN = 1.0  # radians in a substep


@wide
def _is(numbers: Lanes, number: Real) -> Mask:
    return abs(numbers - number) < 0.5


@inlined
def _is_loose(batch: Batch, solid: int) -> Mask:
    return batch.whole.time * (1 / DT) > batch.solids[solid].last_step - 0.5


@stage
def _yielding(work: PropWork, arm: Vec3, normal: Vec3) -> tuple[Lanes, Lanes]:
    """A point's speed for a unit impulse along the normal, and at most for one across it."""
    turn = cross(arm, normal)
    along, total = dot(turn, work.turning @ turn), splat(0.0)
    for axis in range(3):
        turn = cross(arm, vector(1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)))
        total += dot(turn, work.turning @ turn)
    return work.yielding + along, work.yielding + total - along


@stage
def _set_free(batch: Batch, index: int, free: Mask) -> None:
    model, work = batch.prop_models[index], batch.prop_work[index]
    turning = turned(inverse(model.inertia), as_matrix(batch.props[index].rotation))
    work.yielding, work.turning = where(free, 1.0 / model.mass, 0.0), where(free, turning, isotropic(0.0))


@stage
def soften_touches(batch: Batch, count: int, candidates: int) -> None:
    for row in range(candidates):
        solid = batch.candidates[row].solid
        index = batch.solids[solid].prop
        if index < 0:
            continue
        loose, shares, touched = _is_loose(batch, solid), splat(0.0), splat(0.0) > 1.0
        for each in range(count):
            on = _is(batch.touches[each].solid, solid) & loose
            shares, touched = shares + where(on, batch.touches[each].pressing, 0.0), touched | on
        if not any_lane(touched):
            continue
        model, prop, place = batch.prop_models[index], batch.props[index], batch.solid_work[solid].position
        body = rigid_body(turned(model.inertia, as_matrix(prop.rotation)), zero_vector(), model.mass)
        body = where(prop.calm > 0.0, body + prop.support, body)
        _set_free(batch, index, loose)
        # Each touch has the prop to itself with its share of the mass, so together they cannot overshoot.
        shares = larger(shares, 1.0) * (RESISTANCE * DT)
        for each in range(count):
            touch = batch.touches[each]
            on = _is(touch.solid, solid) & loose
            if any_lane(on):
                arm = batch.link_states[touch.link].position + touch.lever - place
                line = wrench_at(arm, touch.normal)
                along = where(on, 1.0 / (1.0 + shares * power(free_acceleration(body, -line), line)), 1.0)
                aside = where(on, 1.0 / (1.0 + shares * _yielding(batch.prop_work[index], arm, touch.normal)[1]), 1.0)
                touch.free_push, touch.resistance = touch.free_push * along, touch.resistance * along
                touch.free_drag, touch.shear_resistance = touch.free_drag * aside, touch.shear_resistance * aside


@inlined
def _speed(batch: Batch, solid: int) -> Lanes:
    motion = batch.solid_work[solid].motion
    return length_bound(motion.linear) + length_bound(motion.angular) * batch.solids[solid].radius


@stage
def _disturbed(batch: Batch, own: int) -> Mask:
    """Whether a moving solid is near."""
    place, reach, near = batch.solid_work[own].position, batch.solids[own].radius + MARGIN, splat(0.0) > 1.0
    for solid in range(len(batch.solids)):
        speed, work = _speed(batch, solid), batch.solid_work[solid]
        if solid != own and any_lane(speed > STILL):
            local, within = conjugate(work.rotation) @ (place - work.position), reach + speed * DT
            near |= (speed > STILL) & (squared_outside(local, batch.solids[solid].half_size) < within * within)
    return near


@stage
def _take_loads(batch: Batch, index: int, touches: int) -> None:
    """Gravity and the creature's forces."""
    solid, work = batch.prop_models[index].solid, batch.prop_work[index]
    body, load = batch.solid_work[solid], Spatial(zero_vector(), zero_vector())
    for each in range(touches):
        touch = batch.touches[each]
        on = _is(touch.solid, solid)
        if any_lane(on):
            arm = batch.link_states[touch.link].position + touch.lever - body.position
            load = where(on, load - wrench_at(arm, touch.force), load)
    work.loaded = work.loaded | (length_bound(load.linear) > 0.0)
    work.awake = _is_loose(batch, solid) & (work.loaded | (batch.props[index].calm < ASLEEP))
    _set_free(batch, index, work.awake)
    change = Spatial(work.turning @ load.angular, load.linear * work.yielding + batch.whole.gravity)
    body.motion = where(work.awake, body.motion + change * DT, body.motion)


@stage
def _add_contact(batch: Batch, count: int, index: int, memory: int, gap: Lanes) -> int:
    """Complete the contact at `count`, whose surface is filled in, and return the new count."""
    contact, work = batch.prop_contacts[count], batch.prop_work[index]
    near, normal = work.awake & (gap < FAR), contact.normal
    if not any_lane(near):
        batch.contacts[memory].shear = zero_vector()
        return count
    along, aside = _yielding(work, contact.place - batch.solid_work[batch.prop_models[index].solid].position, normal)
    contact.prop, contact.memory, contact.near, contact.others = index, memory, near, 0
    for other in range(len(batch.props) if any_lane(contact.solid > -0.5) else 0):
        solid = batch.prop_models[other].solid
        against = near & _is(contact.solid, solid)
        if any_lane(against):
            more = _yielding(batch.prop_work[other], contact.place - batch.solid_work[solid].position, normal)
            along, aside = where(against, along + more[0], along), where(against, aside + more[1], aside)
            contact.surface_velocity = where(against, zero_vector(), contact.surface_velocity)
            contact.others |= 1 << other
    contact.friction = smaller(contact.friction, batch.solids[batch.prop_models[index].solid].friction)
    contact.mass, contact.shear_mass = where(near, 1.0 / along, 0.0), where(near, 1.0 / aside, 0.0)
    recovery = smaller(larger(-gap - SLOP, 0.0) * RECOVERY, FASTEST_RECOVERY)
    contact.least_speed = where(gap > 0.0, gap * (-1 / DT), recovery)
    contact.impulse = where(near, batch.contacts[memory].shear, zero_vector())
    return count + 1


@stage
def _ground_distance(batch: Batch, point: Vec3, reach: Lanes) -> tuple[Lanes, Vec3]:
    normal, on_field = batch.whole.ground_normal, batch.whole.height_field > 0.0
    distance = plane_clearance(batch) + dot(normal, point)
    if any_lane(on_field):
        found, way = field_distances(batch, field_view(batch), on_field, point, reach)
        distance, normal = where(on_field, found, distance), where(on_field, way, normal)
    if len(batch.boxes):
        found, way = box_distances(batch, point)
        distance, normal = smaller(distance, found), where(found < distance, way, normal)
    return distance, normal


@stage
def _find_contacts(batch: Batch, count: int, index: int) -> int:
    own, owner, awake = batch.prop_models[index].solid, len(batch.links) + index, batch.prop_work[index].awake
    body, probes, others, deepest = batch.solid_work[own], batch.probe_sets[owner], 0, splat(0.0)
    for solid in range(len(batch.solids)):
        if solid != own:
            batch.candidates[others].solid, batch.candidates[others].margin = solid, where(awake, 1.0, -1.0)
            others += 1
    kept = shortlist(batch, owner, others, body.position, body.rotation, body.motion, splat(0.0))
    margin = SLOP + _speed(batch, own) * (2 * DT)
    for each in range(probes.first_probe, probes.probe_end):
        probe = batch.probes[each]
        middle, direction = body.position + body.rotation @ probe.middle, body.rotation @ probe.direction
        for slot in range(find_surfaces(batch, each, middle, direction, kept)):
            find, contact = batch.finds[slot], batch.prop_contacts[count]
            centre = middle + direction * find.along
            gap, depth = gap_of(find, probe, centre)
            contact.place, contact.normal, contact.solid = centre - find.normal * probe.radius, find.normal, find.solid
            contact.surface_velocity, contact.friction, deepest = find.velocity, find.friction, larger(deepest, depth)
            count = _add_contact(batch, count, index, memory_row(batch, each, slot), gap)
        if not probe.is_shaft:
            contact, memory = batch.prop_contacts[count], len(batch.contacts) - len(batch.probes) + each
            distance, normal = _ground_distance(batch, middle, probe.radius + margin)
            contact.place, contact.normal, contact.solid = middle - normal * probe.radius, normal, splat(-1.0)
            contact.surface_velocity, contact.friction = zero_vector(), batch.whole.friction
            gap = distance - probe.radius
            count = _add_contact(batch, count, index, memory, where(gap < margin, gap, FAR))
    batch.solid_depths[owner].depth = where(awake, larger(deepest, MARGIN), 0.0)
    return count


@inlined
def _kick(batch: Batch, index: int, place: Vec3, impulse: Vec3, chosen: Mask) -> Vec3:
    """Returns the velocity of that place afterwards."""
    body, work = batch.solid_work[batch.prop_models[index].solid], batch.prop_work[index]
    arm = place - body.position
    change = Spatial(work.turning @ cross(arm, impulse), impulse * work.yielding)
    body.motion = where(chosen, body.motion + change, body.motion)
    return at_point(body.motion, arm)


@stage
def _apply(batch: Batch, contact: PropContact, impulse: Vec3) -> Vec3:
    """Returns the velocity at which the prop's point then leaves the surface."""
    velocity = _kick(batch, contact.prop, contact.place, impulse, contact.near) - contact.surface_velocity
    for other in range(len(batch.props) if contact.others else 0):
        if contact.others >> other & 1:
            against = contact.near & _is(contact.solid, batch.prop_models[other].solid)
            velocity = where(against, velocity - _kick(batch, other, contact.place, -impulse, against), velocity)
    return velocity


@stage
def _solve_contacts(batch: Batch, count: int) -> None:
    for index in range(count):
        _apply(batch, batch.prop_contacts[index], batch.prop_contacts[index].impulse)
    for sweep in range(SWEEPS):
        for turn in range(count):
            contact = batch.prop_contacts[
                count - 1 - turn if sweep % 2 else turn
            ]  # to and fro, so as to favour no corner
            normal, before = contact.normal, dot(contact.impulse, contact.normal)
            lack = contact.least_speed - dot(_apply(batch, contact, zero_vector()), normal)
            push, held = larger(before + lack * contact.mass, 0.0), across(contact.impulse, normal)
            drag = held - across(_apply(batch, contact, normal * (push - before)), normal) * contact.shear_mass
            drag *= smaller(contact.friction * push / larger(length(drag), 1e-15), 1.0)
            _apply(batch, contact, drag - held)
            contact.impulse = where(contact.near, normal * push + drag, zero_vector())


@stage
def _move(batch: Batch, index: int, count: int) -> None:
    model, prop, work = batch.prop_models[index], batch.props[index], batch.prop_work[index]
    body, support, total = batch.solid_work[model.solid], rigid_body(isotropic(0.0), zero_vector(), 0.0), splat(0.0)
    for each in range(count):
        contact = batch.prop_contacts[each]
        if contact.prop == index:
            batch.contacts[contact.memory].shear = contact.impulse
            force = dot(contact.impulse, contact.normal) * (1 / DT)
            support, total = (
                with_contact(support, contact.place - body.position, 0.0, contact.normal, force),
                total + force,
            )
    burden = larger(1.0 - 1.5 * model.mass * length(batch.whole.gravity) / larger(total, 1e-15), 0.0)
    prop.support = where(work.awake, support * (burden * SUPPORT), prop.support)

    spin = body.motion.angular * where(total > 0.0, 1 - ROLLING * DT, 1.0)
    spin *= smaller(MOST_TURN / DT / larger(length(spin), 1e-9), 1.0)
    rotation = spun(prop.rotation, spin * DT)
    # Turning changes its inertia, and not its angular momentum. The length is kept, lest a thin prop spin itself up.
    after = turned(inverse(model.inertia), as_matrix(rotation)) @ (
        turned(model.inertia, as_matrix(prop.rotation)) @ spin
    )
    spin = after * smaller(length(spin) / larger(length(after), 1e-12), 1.0)
    still = (_speed(batch, model.solid) < STILL) & ~work.loaded & (total > 0.0)
    calm = where(still, prop.calm + 1.0, 1.0)
    motion = where(calm < ASLEEP, Spatial(spin, body.motion.linear), Spatial(zero_vector(), zero_vector()))
    prop.position = where(work.awake, prop.position + body.motion.linear * DT, prop.position)
    prop.rotation, prop.motion = where(work.awake, rotation, prop.rotation), where(work.awake, motion, prop.motion)
    prop.calm = where(work.awake, calm, prop.calm)


@stage
def advance_props(batch: Batch, touches: int) -> None:
    """Call it once the creature's touches are settled."""
    props, count = len(batch.props), 0
    for index in range(props):
        batch.prop_work[index].loaded = _disturbed(batch, batch.prop_models[index].solid)
    for index in range(props):
        _take_loads(batch, index, touches)
    for index in range(props):
        # One that has just fallen asleep forgets its surfaces, as it would if a neighbour's were awake.
        if any_lane(batch.prop_work[index].awake | (batch.solid_depths[len(batch.links) + index].depth > 0.0)):
            count = _find_contacts(batch, count, index)
    _solve_contacts(batch, count)
    for index in range(props):
        if any_lane(batch.prop_work[index].awake):
            _move(batch, index, count)
