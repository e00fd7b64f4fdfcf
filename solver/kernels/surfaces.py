"""How far a point is from the ground and from the boxes, and in which direction."""

from .algebra import Vec3, clamp, dot, larger, length, splat, transposed, vector, where, zero_vector
from .bridge import any_lane, get_lane, lane_bits, only_lane, wide
from .compiling import stage
from .height_fields import FAR, above_field, field_view, world_point
from .lanes import Lanes
from .layout import Batch
from .target import WIDTH


@stage
def plane_clearance(batch: Batch) -> Lanes:
    """The root's distance from the ground, where that is a plane. A slope needs float64 far from the origin."""
    whole, normal = batch.whole, batch.whole.ground_normal
    clearance = whole.centre.z + (whole.centre_error.z - whole.root_to_centre.z)
    sloping = lane_bits(abs(normal.x) + abs(normal.y) > 0.0)
    for lane in range(WIDTH if sloping else 0):
        if sloping >> lane & 1:
            x, y, z = world_point(batch, -whole.root_to_centre, lane)
            z = x * get_lane(normal.x, lane) + y * get_lane(normal.y, lane) + z * get_lane(normal.z, lane)
            clearance = where(only_lane(lane), splat(z), clearance)
    return where((normal.z > 0.0) & ~(whole.height_field > 0.0), clearance, FAR)


@stage
def height_above_ground(batch: Batch, point: Vec3) -> Lanes:
    """Straight up, for a point relative to the root. For senses; boxes do not count."""
    whole, normal, on_field = batch.whole, batch.whole.ground_normal, batch.whole.height_field > 0.0
    above = dot(normal, whole.centre + (whole.centre_error + (point - whole.root_to_centre))) / larger(normal.z, 1e-6)
    if any_lane(on_field):
        above = where(on_field, above_field(batch, field_view(batch), point)[0], above)
    return above


@wide
def _out_of_box(point: Vec3, half: Vec3) -> tuple[Lanes, Vec3]:
    outside = point - Vec3(
        clamp(point.x, -half.x, half.x), clamp(point.y, -half.y, half.y), clamp(point.z, -half.z, half.z)
    )
    distance = length(outside)
    over = Vec3(abs(point.x), abs(point.y), abs(point.z)) - half
    nearest_face = larger(over.x, larger(over.y, over.z))
    axis = where(over.x < nearest_face, where(over.y < nearest_face, vector(0, 0, 1), vector(0, 1, 0)), vector(1, 0, 0))
    face = axis * where(dot(axis, point) < 0.0, -1.0, 1.0)
    clear = distance > 1e-6
    return where(clear, distance, nearest_face), where(clear, outside * (1.0 / larger(distance, 1e-6)), face)


@stage
def box_distances(batch: Batch, point: Vec3) -> tuple[Lanes, Vec3]:
    """To the nearest box, for a point relative to the root."""
    whole = batch.whole
    from_centre = point - whole.root_to_centre + whole.centre_error
    distance, normal = splat(FAR), zero_vector()
    for index in range(len(batch.boxes)):
        box = batch.boxes[index]
        found, way = _out_of_box(box.axes @ (whole.centre - box.centre + from_centre), box.half_size)
        nearer = (found < distance) & (box.half_size.x > 0.0)
        distance, normal = where(nearer, found, distance), where(nearer, transposed(box.axes) @ way, normal)
    return distance, normal
