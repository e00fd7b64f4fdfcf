"""Limb against limb: equal and opposite forces between capsules, which slide with a little drag.

Such a contact couples two branches of the tree, which the articulated-body algorithm cannot hold
implicitly. Its stiffness goes instead on the diagonal of the joints between the two links, as a
bound that cannot overshoot; in joint space it cannot make momentum either.
"""

from ..units import DT
from .algebra import Vec3, clamp, cross, dot, larger, length, splat, sqrt, square, where
from .bridge import any_lane, wide
from .compiling import inlined, stage
from .lanes import Lanes
from .layout import Batch, Capsule
from .spatial import at_point, wrench_at

STIFFNESS = 150.0
DAMPING = 3.0
RUBBING = 1.0  # the rate at which sliding dies down; the added inertia alone would keep limbs swinging
RESISTANCE = STIFFNESS * DT + DAMPING


@wide
def closest_on_segments(apart: Vec3, a: Vec3, a_half: Lanes, b: Vec3, b_half: Lanes) -> tuple[Lanes, Lanes]:
    """How far along unit `a` and `b`, from middles that lie `apart` (a's less b's), two segments are closest."""
    cosine, along_a, along_b = dot(a, b), dot(a, apart), dot(b, apart)
    s = clamp((cosine * along_b - along_a) / larger(1.0 - square(cosine), 1e-6), -a_half, a_half)
    t = clamp(along_b + cosine * s, -b_half, b_half)
    return clamp(cosine * t - along_a, -a_half, a_half), t


@inlined
def _next_between(batch: Batch, first: int, second: int) -> tuple[int, int, int]:
    """One step of the way from two links to their common ancestor: the link passed, and the two that remain."""
    if first > second:
        return first, batch.links[first].parent, second
    return second, first, batch.links[second].parent


@stage
def _push_apart(
    batch: Batch, a: Capsule, b: Capsule, point: Vec3, normal: Vec3, force: Lanes, sense_weight: float
) -> None:
    total_lever = splat(0.0)
    first, second = a.link, b.link
    while first != second:
        index, first, second = _next_between(batch, first, second)
        moment = cross(point - batch.link_states[index].position, normal)
        for axis in range(batch.links[index].first_axis, batch.links[index].axis_end):
            work = batch.axis_work[axis]
            work.lever = abs(dot(work.direction, moment))
            total_lever += work.lever
    inertia = where(force > 0.0, total_lever * (RESISTANCE * DT), 0.0)
    first, second = a.link, b.link
    while first != second:
        index, first, second = _next_between(batch, first, second)
        for axis in range(batch.links[index].first_axis, batch.links[index].axis_end):
            work = batch.axis_work[axis]
            work.added_inertia += work.lever * inertia
            work.torque -= work.lever * inertia * RUBBING * batch.axes[axis].speed

    push = normal * force
    batch.link_work[a.link].bias -= wrench_at(point - batch.link_states[a.link].position, push)
    batch.link_work[b.link].bias += wrench_at(point - batch.link_states[b.link].position, push)
    batch.bodies[a.body].self_force += push * sense_weight
    batch.bodies[b.body].self_force -= push * sense_weight


@stage
def collide_limbs(batch: Batch, sense_weight: float) -> None:
    for index in range(len(batch.capsules)):
        capsule, work = batch.capsules[index], batch.capsule_work[index]
        state = batch.link_states[capsule.link]
        lever, direction = state.rotation @ capsule.middle, state.rotation @ capsule.direction
        speed = length(at_point(state.motion, lever) - batch.whole.velocity)
        padded = capsule.radius + (speed + length(cross(state.motion.angular, direction)) * capsule.half_length) * DT
        work.middle, work.direction = state.position + lever, direction
        work.padded_radius, work.bound = padded, padded + capsule.half_length

    for index in range(len(batch.capsules)):
        a, a_now = batch.capsules[index], batch.capsule_work[index]
        middle, bound = a_now.middle, a_now.bound
        for each in range(a.first_partner, a.partner_end):
            other = batch.partners[each].capsule
            b, b_now = batch.capsules[other], batch.capsule_work[other]
            apart = middle - b_now.middle
            near = dot(apart, apart) < square(bound + b_now.bound)
            if not any_lane(near):
                continue
            s, t = closest_on_segments(apart, a_now.direction, a.half_length, b_now.direction, b.half_length)
            between = apart + a_now.direction * s - b_now.direction * t
            squared = dot(between, between)
            near &= squared < square(a_now.padded_radius + b_now.padded_radius)
            if not any_lane(near):
                continue
            distance = sqrt(squared)
            normal, gap = between * (1.0 / larger(distance, 1e-9)), distance - a.radius - b.radius
            point = middle + a_now.direction * s - normal * (a.radius + gap * 0.5)
            a_link, b_link = batch.link_states[a.link], batch.link_states[b.link]
            velocity = at_point(a_link.motion, point - a_link.position) - at_point(
                b_link.motion, point - b_link.position
            )
            force = gap * -STIFFNESS - larger(gap, 0.0) * (DAMPING / DT) - dot(velocity, normal) * RESISTANCE
            near &= force > 0.0
            if any_lane(near):
                _push_apart(batch, a, b, point, normal, where(near, force, 0.0), sense_weight)
