"""The nearest face to a point, and the nearest edge to a shaft, of one solid and in its own frame.

All lanes walk a tree of boxes together. Each box is a little larger than those in it, so a lane finds nothing in
a box that only its neighbours met.
"""

from dataclasses import dataclass

from .algebra import Vec3, clamp, cross, dot, larger, sizes, splat, sqrt, square, where, zero_vector
from .bridge import any_lane, wide
from .compiling import inlined, stage
from .lanes import Lanes, Mask, Wide
from .layout import Batch, Bounds
from .self_collision import closest_on_segments

SHAFT_SPACING = 0.3  # of its half length: two edges in one plane both count if they cross a shaft this far apart


@wide
@dataclass
class Fence(Wide):
    """The plane of a surface that was found already. What lies behind it cannot be reached first, and would
    only be a bump in a smooth floor.
    """

    normal: Vec3
    level: Lanes
    along: Lanes


@wide
@dataclass
class Nearest(Wide):
    distance: Lanes  # the limit, if there is nothing within that
    point: Vec3
    normal: Vec3
    along: Lanes


@wide
def squared_outside(offset: Vec3, half_size: Vec3) -> Lanes:
    """The squared distance from a box, at this offset from its centre."""
    over = sizes(offset) - half_size
    return square(larger(over.x, 0.0)) + square(larger(over.y, 0.0)) + square(larger(over.z, 0.0))


@wide
def _before(fence: Fence, point: Vec3) -> Mask:
    return dot(fence.normal, point) > fence.level


@inlined
def _reaches_past(fence: Fence, box: Bounds) -> Mask:
    return dot(fence.normal, box.centre) + dot(sizes(fence.normal), box.half_size) > fence.level


@wide
def _from_edge(offset: Vec3, edge: Vec3) -> Vec3:
    return offset - edge * clamp(dot(offset, edge) / dot(edge, edge), 0.0, 1.0)


@wide
def _shorter(a: Vec3, b: Vec3) -> Vec3:
    return where(dot(a, a) < dot(b, b), a, b)


@stage
def may_meet_ball(batch: Batch, row: int, centre: Vec3, radius: Lanes) -> bool:
    while row >= 0:
        box = batch.bounds[row]
        near = squared_outside(centre - box.centre, box.half_size) < radius * abs(radius)
        if not any_lane(near):
            row = box.beside
            continue
        for index in range(box.first, box.end):
            face = batch.faces[index]
            if any_lane(near & (abs(dot(centre - face.a, face.normal)) < radius)):
                return True
        row = box.inside
    return False


@stage
def nearest_face(batch: Batch, row: int, point: Vec3, limit: Lanes, first: Fence, second: Fence) -> Nearest:
    """Of those that reach past both fences. A lane with a negative `limit` looks for nothing."""
    least, way, plane, height = limit * abs(limit), zero_vector(), zero_vector(), splat(0.0)
    while row >= 0:
        box = batch.bounds[row]
        near = squared_outside(point - box.centre, box.half_size) < least
        if not any_lane(near & _reaches_past(first, box) & _reaches_past(second, box)):
            row = box.beside
            continue
        for index in range(box.first, box.end):
            face = batch.faces[index]
            a, b, c, normal = face.a, face.b, face.c, face.normal
            above = dot(point - a, normal)
            wanted = near & (square(above) < least) & (_before(first, a) | _before(first, b) | _before(first, c))
            wanted &= _before(second, a) | _before(second, b) | _before(second, c)
            if not any_lane(wanted):
                continue
            outside = (
                (dot(cross(b - a, point - a), normal) < 0.0)
                | (dot(cross(c - b, point - b), normal) < 0.0)
                | (dot(cross(a - c, point - c), normal) < 0.0)
            )
            own = normal * above
            if any_lane(wanted & outside):
                beside = _shorter(_from_edge(point - a, b - a), _from_edge(point - b, c - b))
                own = where(outside, _shorter(beside, _from_edge(point - c, a - c)), own)
            wanted &= dot(own, own) < least
            least, way = where(wanted, dot(own, own), least), where(wanted, own, way)
            plane, height = where(wanted, normal, plane), where(wanted, above, height)
        row = box.inside
    distance = where(dot(plane, plane) > 0.0, sqrt(abs(least)), limit)
    plane, height = plane * where(height < 0.0, -1.0, 1.0), abs(height)
    # A ramp is nearest at its foot, in the floor. It is its slope that will be met, and not that line.
    hidden = ~(_before(first, point - way) & _before(second, point - way))
    flat = (hidden & (height > dot(first.normal, point) - first.level)) | (distance < 1e-6)
    way = where(flat, plane * height, way)
    return Nearest(distance, point - way, where(flat, plane, way * (1.0 / larger(distance, 1e-6))), splat(0.0))


@wide
def _adds_to(fence: Fence, point: Vec3, along: Lanes, half_length: Lanes) -> Mask:
    return _before(fence, point) | (abs(along - fence.along) > half_length * SHAFT_SPACING)


@stage
def nearest_edge(
    batch: Batch, row: int, middle: Vec3, direction: Vec3, half_length: Lanes, limit: Lanes, first: Fence, second: Fence
) -> Nearest:
    least, way, along, spread = limit * abs(limit), zero_vector(), splat(0.0), sizes(direction) * half_length
    found = splat(0.0) > 1.0
    while row >= 0:
        box = batch.bounds[row]
        near = squared_outside(middle - box.centre, box.half_size + spread) < least
        if any_lane(near):
            # A slanting shaft has a large box. The nearest point to this box's centre rules out much of that.
            aside = box.centre - middle
            aside -= direction * clamp(dot(aside, direction), -half_length, half_length)
            squared = dot(aside, aside)
            beyond = larger(squared - dot(sizes(aside), box.half_size), 0.0)
            near &= ~(square(beyond) > least * squared)
        if not any_lane(near):
            row = box.beside
            continue
        for index in range(box.first, box.end):
            edge = batch.edges[index]
            s, t = closest_on_segments(middle - edge.middle, direction, half_length, edge.direction, edge.half_length)
            point = edge.middle + edge.direction * t
            own = middle + direction * s - point
            wanted = near & (dot(own, own) < least)
            wanted &= _adds_to(first, point, s, half_length) & _adds_to(second, point, s, half_length)
            least, way, along = where(wanted, dot(own, own), least), where(wanted, own, way), where(wanted, s, along)
            found |= wanted
        row = box.inside
    distance = where(found, sqrt(abs(least)), limit)
    return Nearest(distance, middle + direction * along - way, way * (1.0 / larger(distance, 1e-9)), along)
