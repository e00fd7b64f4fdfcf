"""Solids: triangle meshes that stand still, follow keys or lie loose, and the surfaces of them that a probe is near.

A mesh has no inside: each face is met from either side, so it may be open, and a wall may have no thickness.
Two things keep a probe on its own side. Surfaces are found as far ahead as it can go in a substep. And one that
has been pressed in looks for them from where it would be if it had not.
"""

from ..units import DT
from .algebra import (
    Quat,
    Vec3,
    clamp,
    conjugate,
    dot,
    larger,
    length,
    length_bound,
    smaller,
    splat,
    vector,
    where,
    zero_vector,
)
from .bridge import any_lane, get_lane
from .compiling import inlined, stage
from .contact import MARGIN, add_touch, forget
from .height_fields import FAR
from .lanes import Lanes
from .layout import Batch, Find, Probe, SolidWork
from .meshes import Fence, may_meet_ball, nearest_edge, nearest_face, squared_outside
from .spatial import Spatial, at_point

SLOTS = 3  # the surfaces that one probe can meet at once: a corner of a room
FLUSH = 1e-3  # what stands less than this out of a surface is part of it
SAME_SURFACE = 0.8  # the cosine between its normals in two substeps, at least
WIDEST_MARGIN = 1.0
DEEPEST = 0.5  # a probe that seems further in than this has been put elsewhere


@inlined
def from_root(batch: Batch, point: Vec3) -> Vec3:
    whole = batch.whole
    return (point - whole.centre) - whole.centre_error + whole.root_to_centre


@inlined
def in_world(batch: Batch, point: Vec3) -> Vec3:
    whole = batch.whole
    return whole.centre + (whole.centre_error + (point - whole.root_to_centre))


@inlined
def memory_row(batch: Batch, probe: int, slot: int) -> int:
    return 2 * len(batch.spheres) + SLOTS * probe + slot


@stage
def pose_solids(batch: Batch) -> None:
    """By each creature's own clock."""
    step = batch.whole.time * (1 / DT)
    for index in range(len(batch.solids)):
        shape, work = batch.solids[index], batch.solid_work[index]
        rows = clamp(step, shape.first_step, shape.last_step) - shape.first_step
        row = get_lane(rows, 0)
        if any_lane(abs(rows - row) > 0.0):
            poses = batch.solid_poses[splat(shape.first_pose), rows]
            position, rotation, motion = poses.position, poses.rotation, poses.motion
        else:
            pose = batch.solid_poses[shape.first_pose + int(row)]
            position, rotation, motion = pose.position, pose.rotation, pose.motion
        if shape.prop >= 0:
            prop, loose = batch.props[shape.prop], step > shape.last_step
            position, rotation = where(loose, prop.position, position), where(loose, prop.rotation, rotation)
            motion = where(loose, prop.motion, motion)
            prop.position, prop.rotation, prop.motion = position, rotation, motion
            prop.calm = where(loose, prop.calm, 0.0)
        work.position, work.rotation, work.motion = from_root(batch, position), rotation, motion


@inlined
def _local(work: SolidWork, point: Vec3) -> Vec3:
    return conjugate(work.rotation) @ (point - work.position)


@inlined
def closing_speed(work: SolidWork, centre: Vec3, velocity: Vec3, reach: Lanes) -> Lanes:
    """Of the solid's points within reach of a moving one, at most."""
    return length(at_point(work.motion, centre - work.position) - velocity) + length_bound(work.motion.angular) * reach


@stage
def near_creature(batch: Batch) -> tuple[int, Lanes]:
    """Fill the first `candidates`, and return how many there are, or -1 if no link need look.

    Also the speed of the fastest of them, which a blow can pass on to any link at once.
    """
    whole, reach, depth = batch.whole, splat(0.0), splat(0.0)
    for index in range(len(batch.links)):
        probes, state, own = batch.probe_sets[index], batch.link_states[index], batch.solid_depths[index].depth
        lever = state.rotation @ probes.centre
        speed = length_bound(at_point(state.motion, lever) - whole.velocity)
        speed += length_bound(state.motion.angular) * probes.reach
        reach = larger(reach, length(state.position + lever - whole.root_to_centre) + probes.reach + own + speed * DT)
        depth = larger(depth, own)
    count, jolt = 0, splat(0.0)
    for index in range(len(batch.solids)):
        work = batch.solid_work[index]
        speed = closing_speed(work, whole.root_to_centre, whole.velocity, reach)
        within = reach + MARGIN + speed * (2 * DT)
        near = squared_outside(_local(work, whole.root_to_centre), batch.solids[index].half_size) < within * within
        if any_lane(near):
            batch.candidates[count].solid, batch.candidates[count].margin = index, where(near, 1.0, -1.0)
            count, jolt = count + 1, larger(jolt, where(near, speed, 0.0))
    return (count if count or any_lane(depth > 0.0) else -1), jolt


@stage
def shortlist(
    batch: Batch, owner: int, count: int, position: Vec3, rotation: Quat, motion: Spatial, jolt: Lanes
) -> int:
    """Copy those of the first `count` candidates that a set of probes may meet to the second half of the table."""
    probes, kept = batch.probe_sets[owner], 0
    lever, reach = rotation @ probes.centre, probes.reach + batch.solid_depths[owner].depth
    centre, velocity, whirl = position + lever, at_point(motion, lever), length_bound(motion.angular) * reach + jolt
    for row in range(count if probes.first_probe < probes.probe_end else 0):
        solid = batch.candidates[row].solid
        shape, work = batch.solids[solid], batch.solid_work[solid]
        margin = smaller(MARGIN + (closing_speed(work, centre, velocity, reach) + whirl) * DT, WIDEST_MARGIN)
        local, within = _local(work, centre), reach + margin
        near = (batch.candidates[row].margin > 0.0) & (squared_outside(local, shape.half_size) < within * within)
        if any_lane(near) and may_meet_ball(batch, shape.face_tree, local, where(near, within * 1.01, -1.0)):
            candidate = batch.candidates[len(batch.solids) + kept]
            candidate.solid, candidate.margin, kept = solid, where(near, margin, -FAR), kept + 1
    return kept


@inlined
def _fence(find: Find, work: SolidWork, is_found: bool) -> Fence:
    if not is_found:
        return Fence(zero_vector(), splat(-1.0), splat(0.0))
    level = dot(find.point - work.position, find.normal) + FLUSH
    return Fence(conjugate(work.rotation) @ find.normal, level, find.along)


@stage
def _search(batch: Batch, probe: Probe, middle: Vec3, direction: Vec3, count: int, slot: int) -> bool:
    """For the nearest surface that those in the slots before do not hide. Returns whether some lane has one."""
    find = batch.finds[slot]
    wanted = batch.finds[slot - 1].near if slot else splat(1.0) > 0.0
    find.near, find.distance = splat(0.0) > 1.0, where(wanted, FAR, -1.0)
    for row in range(len(batch.solids), len(batch.solids) + count):
        solid = batch.candidates[row].solid
        shape, work = batch.solids[solid], batch.solid_work[solid]
        limit, local = smaller(find.distance, probe.radius + batch.candidates[row].margin), _local(work, middle)
        reach = limit + probe.half_length
        if not any_lane((limit > 0.0) & (squared_outside(local, shape.half_size) < reach * reach)):
            continue
        first, second = _fence(batch.finds[0], work, slot > 0), _fence(batch.finds[1], work, slot > 1)
        if probe.is_shaft:
            way = conjugate(work.rotation) @ direction
            nearest = nearest_edge(batch, shape.edge_tree, local, way, probe.half_length, limit, first, second)
        else:
            nearest = nearest_face(batch, shape.face_tree, local, limit, first, second)
        nearer = nearest.distance < limit
        if any_lane(nearer):
            lever, before = work.rotation @ nearest.point, find.near
            find.near, find.distance = before | nearer, where(nearer, nearest.distance, find.distance)
            find.point = where(nearer, work.position + lever, where(before, find.point, middle))
            find.normal = where(nearer, work.rotation @ nearest.normal, where(before, find.normal, vector(0, 0, 1)))
            find.velocity = where(nearer, at_point(work.motion, lever), where(before, find.velocity, zero_vector()))
            find.along = where(nearer, nearest.along, where(before, find.along, 0.0))
            find.friction = where(nearer, shape.friction, where(before, find.friction, 0.0))
            find.solid = where(nearer, splat(solid), where(before, find.solid, -1.0))
    return any_lane(find.near)


@stage
def find_surfaces(batch: Batch, index: int, middle: Vec3, direction: Vec3, count: int) -> int:
    """Fill `finds` for one probe, from the `count` solids of the shortlist, and return how many are filled.

    Each is remembered, and its `ContactMemory` is the one that the same surface had, in whichever slot that was.
    """
    probe, lift, found = batch.probes[index], zero_vector(), 0
    last = batch.solid_contacts[SLOTS * index].normal
    remembers = any_lane(length_bound(last) > 0.0)
    for slot in range(SLOTS if remembers else 0):
        contact = batch.solid_contacts[SLOTS * index + slot]
        place = middle + direction * contact.along + lift - from_root(batch, contact.point)
        depth = probe.radius * 0.5 - dot(place, contact.normal)
        lift += contact.normal * where((depth > 0.0) & (depth < DEEPEST) & (batch.whole.time > 0.0), depth, 0.0)
    while found < SLOTS and _search(batch, probe, middle + lift, direction, count, found):
        find, found = batch.finds[found], found + 1
        find.mode, find.shear, find.stick = splat(0.0), zero_vector(), splat(0.0)
        for turn in range(SLOTS if remembers else 0):
            slot = (found + turn) % SLOTS  # its own comes last, and so wins
            memory, normal = (
                batch.contacts[memory_row(batch, index, slot)],
                batch.solid_contacts[SLOTS * index + slot].normal,
            )
            same = find.near & (dot(normal, find.normal) > SAME_SURFACE)
            find.mode, find.stick = where(same, memory.mode, find.mode), where(same, memory.stick, find.stick)
            find.shear = where(same, memory.shear, find.shear)
    for slot in range(SLOTS if remembers else found):
        contact, memory = batch.solid_contacts[SLOTS * index + slot], batch.contacts[memory_row(batch, index, slot)]
        if slot < found:
            find = batch.finds[slot]
            contact.normal, contact.along = where(find.near, find.normal, zero_vector()), find.along
            contact.point = where(find.near, in_world(batch, find.point + find.velocity * DT), zero_vector())
            memory.mode, memory.shear, memory.stick = find.mode, find.shear, find.stick
        else:
            contact.normal, contact.point, contact.along = zero_vector(), zero_vector(), splat(0.0)
            forget(memory)
    return found


@inlined
def gap_of(find: Find, probe: Probe, centre: Vec3) -> tuple[Lanes, Lanes]:
    """Also how deep the probe may be by the next substep. The end of a shaft is left to the sphere that is there."""
    gap = dot(centre - find.point, find.normal) - probe.radius
    depth = where(find.near, clamp(MARGIN - gap * 2.0, MARGIN, DEEPEST), 0.0)
    at_end = abs(find.along) > probe.half_length * 0.999
    return where(find.near & ~at_end, gap, FAR), depth


@stage
def touch_solids(batch: Batch, count: int, link: int, candidates: int, jolt: Lanes) -> int:
    """Append one link's touches, and return the new count."""
    state, probes, deepest = batch.link_states[link], batch.probe_sets[link], splat(0.0)
    kept = shortlist(batch, link, candidates, state.position, state.rotation, state.motion, jolt)
    if not (kept or any_lane(batch.solid_depths[link].depth > 0.0)):
        return count
    for index in range(probes.first_probe, probes.probe_end):
        probe = batch.probes[index]
        lever, direction = state.rotation @ probe.middle, state.rotation @ probe.direction
        for slot in range(find_surfaces(batch, index, state.position + lever, direction, kept)):
            find = batch.finds[slot]
            centre = lever + direction * find.along
            gap, depth = gap_of(find, probe, state.position + centre)
            row, deepest, before = memory_row(batch, index, slot), larger(deepest, depth), count
            count = add_touch(batch, count, link, row, probe, gap < FAR, gap, find.normal, centre, find.velocity)
            if count > before:
                batch.touches[before].friction, batch.touches[before].solid = find.friction, find.solid
    batch.solid_depths[link].depth = deepest
    return count
