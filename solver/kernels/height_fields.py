"""Height fields, looked up for all lanes at once. Each cell is two triangles that share its rising diagonal."""

import math
from dataclasses import dataclass

from .algebra import Vec3, clamp, dot, floor, larger, length, smaller, splat, sqrt, square, vector, where
from .bridge import any_lane, get_lane, lane_bits, only_lane, wide
from .compiling import inlined, stage
from .lanes import Lanes, Mask, Wide
from .layout import Batch, Node
from .target import WIDTH

FAR = 1e6
NEAR, MIDDLING = 0.15, 0.6  # how far round a node its ceilings and bends hold
WIDEST_SEARCH = 16.0  # cells either way


@wide
@dataclass
class Grid(Wide):
    """One direction of a field."""

    nodes: Lanes
    period: Lanes  # of the nodes; zero if it does not repeat
    cell: Lanes  # the root's
    within: Lanes  # how far across it the root is


@wide
@dataclass
class FieldView(Wide):
    """Each creature's field as seen from its root, so that float32 will do however far it has gone."""

    first_node: Lanes
    spacing: Lanes
    per_spacing: Lanes
    root_height: Lanes
    x: Grid
    y: Grid


@inlined
def world_point(batch: Batch, from_centre: Vec3, lane: int) -> tuple[float, float, float]:
    centre, rest = batch.whole.centre, batch.whole.centre_error + from_centre
    return (
        get_lane(centre.x, lane) + get_lane(rest.x, lane),
        get_lane(centre.y, lane) + get_lane(rest.y, lane),
        get_lane(centre.z, lane) + get_lane(rest.z, lane),
    )


@inlined
def _grid(cells: float, nodes: int, repeats: int) -> Grid:
    cell = math.floor(cells) if abs(cells) < 1e9 else 0  # NaN must not become an index
    first = cell - math.floor(cell / nodes) * nodes * repeats
    return Grid(splat(nodes), splat(nodes * repeats), splat(first), splat(cells - cell))


@inlined
def no_field() -> FieldView:
    """It sees only the first node."""
    return FieldView(splat(0.0), splat(1.0), splat(1.0), splat(FAR), _grid(0.0, 1, 0), _grid(0.0, 1, 0))


@stage
def field_view(batch: Batch) -> FieldView:
    view, fields = no_field(), lane_bits(batch.whole.height_field > 0.0)
    for lane in range(WIDTH):
        if fields >> lane & 1:
            field = batch.field_shapes[int(get_lane(batch.whole.height_field, lane)) - 1]
            (x, y, z), per_spacing = world_point(batch, -batch.whole.root_to_centre, lane), 1 / field.spacing
            along = _grid((x - field.x) * per_spacing, field.columns, field.repeats)
            across = _grid((y - field.y) * per_spacing, field.rows, field.repeats)
            own = FieldView(splat(field.first_node), splat(field.spacing), splat(per_spacing), splat(z), along, across)
            view = where(only_lane(lane), own, view)
    return view


@wide
def _index(grid: Grid, cell: Lanes) -> Lanes:
    """Of the node that begins this cell, which counts from the root's."""
    index = grid.cell + cell
    return clamp(index - floor((index + 0.5) / grid.nodes) * grid.period, 0.0, grid.nodes - 1.0)


@wide
def _in_cells(view: FieldView, point: Vec3) -> tuple[Lanes, Lanes]:
    return view.x.within + point.x * view.per_spacing, view.y.within + point.y * view.per_spacing


@inlined
def _node(batch: Batch, view: FieldView, column: Lanes, row: Lanes) -> Node:
    return batch.nodes[view.first_node, _index(view.x, column) * view.y.nodes + _index(view.y, row)]


@inlined
def _corners(batch: Batch, view: FieldView, column: Lanes, row: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return (
        _node(batch, view, column, row).height,
        _node(batch, view, column + 1.0, row).height,
        _node(batch, view, column, row + 1.0).height,
        _node(batch, view, column + 1.0, row + 1.0).height,
    )


@inlined
def above_field(batch: Batch, view: FieldView, point: Vec3) -> tuple[Lanes, Vec3]:
    """For a point relative to the root: its height over the ground, and the normal there."""
    u, v = _in_cells(view, point)
    column, row = floor(u), floor(v)
    u, v = u - column, v - row
    near, far = _node(batch, view, column, row).height, _node(batch, view, column + 1.0, row + 1.0).height
    side = _node(batch, view, column + where(u > v, 1.0, 0.0), row + where(u > v, 0.0, 1.0)).height
    rise_x, rise_y = where(u > v, side - near, far - side), where(u > v, far - side, side - near)
    upwards = vector(-rise_x, -rise_y, view.spacing)
    return view.root_height - near + point.z - rise_x * u - rise_y * v, upwards * (1.0 / length(upwards))


@inlined
def is_clear(batch: Batch, view: FieldView, point: Vec3, reach: Lanes) -> Mask:
    """Whether all the ground round a ball is sure to lie under it."""
    u, v = _in_cells(view, point)
    node, ceiling = _node(batch, view, floor(u), floor(v)), splat(FAR)
    if any_lane(reach < NEAR):
        ceiling = where(reach < NEAR, node.near_ceiling, FAR)
    if any_lane(~(reach < NEAR)):
        ceiling = where(reach < NEAR, ceiling, where(reach < MIDDLING, node.middling_ceiling, FAR))
    return ceiling < view.root_height + point.z - reach


@wide
def _shorter(best: Vec3, way: Vec3, allowed: Mask) -> Vec3:
    return where(allowed & (dot(way, way) < dot(best, best)), way, best)


@wide
def _from_face(point: Vec3, spacing: Lanes, rise_x: Lanes, rise_y: Lanes) -> Vec3:
    """The way to `point` from the plane through the origin that rises so in a cell."""
    upwards = vector(-rise_x, -rise_y, spacing)
    return upwards * (dot(point, upwards) / dot(upwards, upwards))


@wide
def _from_edge(point: Vec3, edge: Vec3) -> Vec3:
    return point - edge * clamp(dot(point, edge) / dot(edge, edge), 0.0, 1.0)


@inlined
def _nearer_in_cell(
    batch: Batch, view: FieldView, column: Lanes, row: Lanes, point: Vec3, best: Vec3, wanted: Mask
) -> Vec3:
    """The way to `point`, whose x and y are from the cell's corner, from the cell if that is shorter than `best`."""
    near, east, north, far = _corners(batch, view, column, row)
    point, side = vector(point.x, point.y, point.z - near), view.spacing
    lower, upper = _from_face(point, side, east - near, far - east), _from_face(point, side, far - north, north - near)
    first, second = point - lower, point - upper
    best = _shorter(best, lower, wanted & (first.y > 0.0) & (first.y < first.x) & (first.x < side))
    best = _shorter(best, upper, wanted & (second.x > 0.0) & (second.x < second.y) & (second.y < side))
    wanted &= smaller(dot(lower, lower), dot(upper, upper)) < dot(best, best)  # no edge is nearer than its face
    if any_lane(wanted):
        to_east, to_north = vector(side, 0.0, east - near), vector(0.0, side, north - near)
        best = _shorter(best, _from_edge(point, vector(side, side, far - near)), wanted)
        best = _shorter(_shorter(best, _from_edge(point, to_east), wanted), _from_edge(point, to_north), wanted)
        best = _shorter(best, _from_edge(point - to_east, vector(0.0, side, far - east)), wanted)
        best = _shorter(best, _from_edge(point - to_north, vector(side, 0.0, far - north)), wanted)
    return best


@wide
def _window(middle: Lanes, lean: Lanes, bend: Lanes, least: Lanes, most: Lanes) -> tuple[Lanes, Lanes]:
    """The first and last cell that a point can be in, from `least` to `most` away along a normal of about this lean."""
    low, high = larger(-lean - bend, -1.0), smaller(bend - lean, 1.0)
    first, last = smaller(low * least, low * most), larger(high * least, high * most)
    return floor(middle + larger(first, -WIDEST_SEARCH)), floor(middle + smaller(last, WIDEST_SEARCH))


@stage
def field_distances(batch: Batch, view: FieldView, wanted: Mask, point: Vec3, reach: Lanes) -> tuple[Lanes, Vec3]:
    """From the nearest point of the ground to a point relative to the root. It is exact if it is under `reach`.

    That point lies along the normal that the ground has there, so where the ground bends little, few cells can hold it.
    """
    wanted &= ~is_clear(batch, view, point, reach)
    if not any_lane(wanted):
        return splat(FAR), vector(0.0, 0.0, 1.0)
    (height, normal), (u, v) = above_field(batch, view, point), _in_cells(view, point)
    node, most = _node(batch, view, floor(u), floor(v)), smaller(height, reach)
    bend = node.near_bend
    if any_lane(wanted & (most > NEAR)):
        bend = where(most > NEAR, where(most > MIDDLING, 2.0, node.middling_bend), bend)
    least = height * sqrt(larger(1.0 - square(abs(normal.x) + bend) - square(abs(normal.y) + bend), 0.0))
    planar = ~(height > 1e-6) | (bend < 1e-6)  # under the surface, or over a plane
    wanted &= planar | (least < reach)
    searched = searching = wanted & ~planar
    best, least, most = vector(0.0, 0.0, height), least * view.per_spacing, most * view.per_spacing
    (column, last_column), (first_row, last_row) = (
        _window(u, normal.x, bend, least, most),
        _window(v, normal.y, bend, least, most),
    )
    row = first_row
    while any_lane(searching):
        from_corner = vector((u - column) * view.spacing, (v - row) * view.spacing, view.root_height + point.z)
        best = _nearer_in_cell(batch, view, column, row, from_corner, best, searching)
        column, row = column + where(row < last_row, 0.0, 1.0), where(row < last_row, row + 1.0, first_row)
        searching &= column < last_column + 0.5
    distance = larger(length(best), 1e-12)
    normal, distance = where(searched, best * (1.0 / distance), normal), where(searched, distance, height * normal.z)
    return where(wanted, distance, FAR), where(wanted, normal, vector(0.0, 0.0, 1.0))
