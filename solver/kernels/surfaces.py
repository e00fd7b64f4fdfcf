"""How far a sphere is from the ground and from the boxes, and in which direction.

Planes and boxes are worked out for all lanes at once. Height fields are looked up lane by lane, in float64.
"""

import math

from .algebra import Vec3, clamp, dot, larger, length, splat, transposed, vector, where, zero_vector
from .bridge import get_lane, lane_bits, wide, with_lane
from .compiling import inlined, stage
from .lanes import Lanes, Mask
from .layout import Batch, FieldShape
from .target import WIDTH

FAR = 1e6
NEAR = 0.15
Point = tuple[float, float, float]


@inlined
def world_point(batch: Batch, from_centre: Vec3, lane: int) -> Point:
    centre, rest = batch.whole.centre, batch.whole.centre_error + from_centre
    return (
        get_lane(centre.x, lane) + get_lane(rest.x, lane),
        get_lane(centre.y, lane) + get_lane(rest.y, lane),
        get_lane(centre.z, lane) + get_lane(rest.z, lane),
    )


@inlined
def _field_of(batch: Batch, lane: int) -> FieldShape:
    return batch.field_shapes[int(get_lane(batch.whole.height_field, lane)) - 1]


@inlined
def _cell(offset: float, spacing: float) -> int:
    cells = offset * (1 / spacing)
    return math.floor(cells) if abs(cells) < 1e9 else 0  # NaN must not become an index


@inlined
def _node(field: FieldShape, column: int, row: int) -> int:
    if not (0 <= column < field.columns and 0 <= row < field.rows):
        if field.repeats:
            column, row = column % field.columns, row % field.rows
        else:
            column, row = min(max(column, 0), field.columns - 1), min(max(row, 0), field.rows - 1)
    return field.first_height + column * field.rows + row


@inlined
def _corners(batch: Batch, field: FieldShape, column: int, row: int) -> tuple[float, float, float, float]:
    return (
        batch.heights[_node(field, column, row)].height,
        batch.heights[_node(field, column + 1, row)].height,
        batch.heights[_node(field, column, row + 1)].height,
        batch.heights[_node(field, column + 1, row + 1)].height,
    )


@inlined
def _field_height(batch: Batch, field: FieldShape, x: float, y: float) -> Point:
    """The height at a place, and its slopes. Each cell is two triangles that share its rising diagonal."""
    column, row = _cell(x - field.x, field.spacing), _cell(y - field.y, field.spacing)
    u, v = (x - field.x) / field.spacing - column, (y - field.y) / field.spacing - row
    near, east, north, far = _corners(batch, field, column, row)
    rise_x, rise_y = (east - near, far - east) if u > v else (far - north, north - near)
    return near + rise_x * u + rise_y * v, rise_x / field.spacing, rise_y / field.spacing


@inlined
def _nearer_on_triangle(best: Point, point: Point, spacing: float, rise_x: float, rise_y: float) -> Point:
    """The way to `point` from the triangle 0 <= y <= x <= spacing, z = 0 at the origin, if shorter than `best`."""
    x, y, z = point
    slope_x, slope_y = rise_x / spacing, rise_y / spacing
    steepness = 1 + slope_x**2 + slope_y**2
    above = (z - slope_x * x - slope_y * y) / steepness
    least = best[0] ** 2 + best[1] ** 2 + best[2] ** 2
    if above**2 * steepness >= least:
        return best
    if 0 <= y + above * slope_y <= x + above * slope_x <= spacing:
        return -above * slope_x, -above * slope_y, above
    for edge in range(3):
        px, pz = (x - spacing, z - rise_x) if edge == 1 else (x, z)
        ex, ey = spacing * (edge != 1), spacing * (edge != 0)
        ez = rise_x * (edge != 1) + rise_y * (edge != 0)
        along = min(max((px * ex + y * ey + pz * ez) / (ex**2 + ey**2 + ez**2), 0.0), 1.0)
        way = px - along * ex, y - along * ey, pz - along * ez
        if way[0] ** 2 + way[1] ** 2 + way[2] ** 2 < least:
            best, least = way, way[0] ** 2 + way[1] ** 2 + way[2] ** 2
    return best


@inlined
def _is_clear(batch: Batch, field: FieldShape, x: float, y: float, z: float, reach: float) -> bool:
    """Whether all the ground round a ball lies under it, by a look-up for each square of side 2 NEAR."""
    squares = min(_cell(reach, NEAR) + 1, 8)
    half = max(reach / squares, 1e-9)
    for i in range(squares):
        for j in range(squares):
            column, row = (
                _cell(x - reach + (2 * i + 1) * half, field.spacing),
                _cell(y - reach + (2 * j + 1) * half, field.spacing),
            )
            if not batch.heights[_node(field, column, row)].near_ceiling < z - reach:
                return False
    return half <= NEAR


@inlined
def _field_distance(batch: Batch, field: FieldShape, point: Point, reach: float) -> tuple[float, Point]:
    """The distance to the field's nearest point, exact if under `reach`, and the direction from there."""
    x, y, z = point[0] - field.x, point[1] - field.y, point[2]
    if field.repeats:  # once here, rather than for every corner
        x -= _cell(x, field.spacing * field.columns) * field.spacing * field.columns
        y -= _cell(y, field.spacing * field.rows) * field.spacing * field.rows
    if _is_clear(batch, field, x, y, z, reach):
        return FAR, (0.0, 0.0, 1.0)
    height, slope_x, slope_y = _field_height(batch, field, x + field.x, y + field.y)
    if not z - height > 1e-6:  # the centre is under the surface
        scale = 1 / math.sqrt(1 + slope_x**2 + slope_y**2)
        return (z - height) * scale, (-slope_x * scale, -slope_y * scale, scale)
    best, spacing = (0.0, 0.0, z - height), field.spacing
    reach = min(reach, z - height, 16 * spacing)
    for column in range(_cell(x - reach, spacing), _cell(x + reach, spacing) + 1):
        for row in range(_cell(y - reach, spacing), _cell(y + reach, spacing) + 1):
            near, east, north, far = _corners(batch, field, column, row)
            if max(near, east, north, far) > z - reach:
                u, v, w = x - column * spacing, y - row * spacing, z - near
                best = _nearer_on_triangle(best, (u, v, w), spacing, east - near, far - east)
                swapped = _nearer_on_triangle(
                    (best[1], best[0], best[2]), (v, u, w), spacing, north - near, far - north
                )
                best = swapped[1], swapped[0], swapped[2]
    distance = max(math.sqrt(best[0] ** 2 + best[1] ** 2 + best[2] ** 2), 1e-12)
    return distance, (best[0] / distance, best[1] / distance, best[2] / distance)


@stage
def ground_plane(batch: Batch) -> tuple[Vec3, Lanes]:
    """A plane that the ground near the creature lies on or under: its normal, and the root's height over it."""
    whole = batch.whole
    normal, on_field = whole.ground_normal, whole.height_field > 0.0
    sloping = abs(normal.x) + abs(normal.y) > 0.0
    clearance = whole.centre.z + (whole.centre_error.z - whole.root_to_centre.z)
    clearance = where(normal.z > 0.0, clearance, FAR)
    uneven, fields = lane_bits(sloping | on_field), lane_bits(on_field)
    for lane in range(WIDTH if uneven else 0):
        if uneven >> lane & 1:
            x, y, z = world_point(batch, -whole.root_to_centre, lane)
            if fields >> lane & 1:
                field = _field_of(batch, lane)
                z -= batch.heights[
                    _node(field, _cell(x - field.x, field.spacing), _cell(y - field.y, field.spacing))
                ].ceiling
            else:
                z = x * get_lane(normal.x, lane) + y * get_lane(normal.y, lane) + z * get_lane(normal.z, lane)
            clearance = with_lane(clearance, lane, z)
    return normal, clearance


@stage
def field_distances(batch: Batch, wanted: Mask, point: Vec3, reach: Lanes) -> tuple[Lanes, Vec3]:
    """For a point relative to the root, in the lanes `wanted`, all of which have a height field."""
    distance, normal, bits = splat(FAR), zero_vector(), lane_bits(wanted)
    for lane in range(WIDTH):
        if bits >> lane & 1:
            place = world_point(batch, point - batch.whole.root_to_centre, lane)
            found, way = _field_distance(batch, _field_of(batch, lane), place, get_lane(reach, lane))
            distance = with_lane(distance, lane, found)
            normal = Vec3(
                with_lane(normal.x, lane, way[0]), with_lane(normal.y, lane, way[1]), with_lane(normal.z, lane, way[2])
            )
    return distance, normal


@stage
def height_above_ground(batch: Batch, point: Vec3) -> Lanes:
    """Straight up, for a point relative to the root. For senses; boxes do not count."""
    whole = batch.whole
    from_centre, normal, fields = point - whole.root_to_centre, whole.ground_normal, lane_bits(whole.height_field > 0.0)
    above = dot(normal, whole.centre + (whole.centre_error + from_centre)) / larger(normal.z, 1e-6)
    for lane in range(WIDTH if fields else 0):
        if fields >> lane & 1:
            x, y, z = world_point(batch, from_centre, lane)
            above = with_lane(above, lane, z - _field_height(batch, _field_of(batch, lane), x, y)[0])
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
