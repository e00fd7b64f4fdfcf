"""The shapes that become shape keys: muscles that lie together share one, so that all fit within the budget."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...solver.mechanics.muscle_paths import muscle_geometry
from ...solver.mechanics.posing import Array, unit
from .fields import NOTHING, Field, muscle_field, wobble_field
from .looks import Look, Looks
from .musculature import Musculature
from .surface import Surface

JIGGLE_SHARE = 0.25  # of the budget, at most, while muscles need the rest
JIGGLE_AXES = {2: 1.0, 0: 0.4, 1: 0.15}  # of the stance, by how often impacts come that way
ALL_TOGETHER = 0.0135  # heights: the most that overlapping shapes add up to
LEAST_SHOWN = 0.004  # heights: a weak muscle still moves a shared shape this far
MOST_BOOST = 1.7
MOST_MEMBERS = 10  # of one shape, since a driver's expression is short
APART = (1.0, 2.5, 30.0)  # times the cost of merging, for muscles on one body, on neighbours, and on any others
LEAST_TRAVEL = 0.05  # of a muscle's length, added to how much its joints can shorten it
ON_TRUNK = 0.45  # times the cost, since a trunk's muscles hardly show in the outline
BY_HAND = 20.0  # times the cost, for a muscle with settings of its own
PROBES = 6000  # points on which fields are compared

Painted = Callable[
    [str, bool], Array
]  # from the name of a mask or a sculpt, and whether to mirror it, to every point's


@dataclass(frozen=True)
class Member:
    muscle: int
    tension: float  # the share of the shape that it gives when fully active
    widening: float  # its part in the mean widening


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    field: Field
    members: tuple[Member, ...] = ()
    jiggle: tuple[int, int] | None = None  # a body, and an axis of the stance


def muscle_fields(muscles: Musculature, surface: Surface, looks: Looks, masks: Painted) -> list[Field]:
    """For an amount of one, and masked."""
    fields = []
    for index, muscle in enumerate(muscles.creature.muscles):
        look = looks.of(muscle.name)
        field = muscle_field(muscles, surface, index, look)
        for each in (each for each in (look, looks.whole) if each.mask):
            mask = masks(each.mask, "mask" in each.mirrored)[field.rows]
            field = Field(field.rows, field.scaled(mask).moves, field.cover * mask)
        fields.append(field)
    return fields


def shapes_of(
    muscles: Musculature, surface: Surface, fields: list[Field], looks: Looks, masks: Painted, sculpts: Painted
) -> list[Shape]:
    names = [muscle.name for muscle in muscles.creature.muscles]
    shapes, bulging = [], []
    for index, look in enumerate(map(looks.of, names)):
        if look.sculpt and look.amount:
            field = _sparse(sculpts(look.sculpt, "sculpt" in look.mirrored) * look.amount)
            for each in (each for each in (look, looks.whole) if each.mask):
                field = field.scaled(masks(each.mask, "mask" in each.mirrored)[field.rows])
            shapes.append(Shape(names[index], field, (Member(index, 1, 1),)))
        elif look.amount and fields[index].cover.any():
            bulging.append(index)
    sculpted = {shape.name for shape in shapes}
    room = looks.most_shapes - len(shapes)
    most_jiggles = max(int(JIGGLE_SHARE * room), room - len(bulging))
    jiggles = list(_jiggles(muscles, surface, fields, looks, masks, most_jiggles))
    groups = _groups(muscles, surface, fields, bulging, looks, room - len(jiggles))

    plain = [_joined(surface, [fields[index] for index in group], [1.0] * len(group)) for group in groups]
    total = np.zeros(len(surface.points))
    for field in plain:
        total[field.rows] += field.sizes * (field.cover > 0)
    calming = (1 + (total / (ALL_TOGETHER * muscles.creature.height)) ** 6) ** (-1 / 6)
    for group, field in zip(groups, plain, strict=True):
        amounts = [looks.of(names[index]).amount for index in group]
        members, boost = _members(muscles, surface, field.scaled(calming[field.rows]), fields, group)
        if set(amounts) != {1}:
            field = _joined(surface, [fields[index] for index in group], amounts)
        shapes.append(Shape(names[members[0].muscle], field.scaled(boost * calming[field.rows]), members))
    shapes = sorted(shapes, key=lambda shape: shape.members[0].muscle) + jiggles
    return [
        shape if shape.name in sculpted else replace(shape, field=_unflipping(surface, shape.field)) for shape in shapes
    ]


def _unflipping(surface: Surface, field: Field) -> Field:
    moves = np.zeros_like(surface.points)
    moves[field.rows] = field.moves
    return _sparse(surface.slivers.kept_flat(moves))


def _sparse(moves: Array, cover: Array | None = None) -> Field:
    rows = np.flatnonzero(moves.any(1))
    return Field(rows, moves[rows].astype(np.float32), np.ones(len(rows), np.float32) if cover is None else cover[rows])


def _joined(surface: Surface, fields: list[Field], amounts: list[float]) -> Field:
    """Their sum where they lie apart, and their mean where they lie on one another."""
    count = len(surface.points)
    moves, covers, fourths = np.zeros((count, 3), np.float32), *np.zeros((2, count), np.float32)
    for field, amount in zip(fields, amounts, strict=True):
        moves[field.rows] += amount * field.moves
        covers[field.rows] += field.cover
        fourths[field.rows] += field.cover**4
    joined = _sparse(moves, covers)
    return joined.scaled((1 + joined.cover**4 - fourths[joined.rows]) ** -0.25)


def _members(
    muscles: Musculature, surface: Surface, joined: Field, fields: list[Field], group: list[int]
) -> tuple[tuple[Member, ...], float]:
    """The largest first, and by how much to enlarge the shape for each of them to show."""
    moves, least = np.zeros_like(surface.points), LEAST_SHOWN * muscles.creature.height
    moves[joined.rows] = joined.moves
    parts, crests = [], []
    for field in (fields[index] for index in group):
        parts.append(max(surface.areas[field.rows] @ (field.moves * moves[field.rows]).sum(1), 1e-30))
        top = field.rows[field.cover > field.cover.max() / 2]
        # A muscle that a mask or armour holds down is not to be raised again.
        crests.append(max(abs((moves[top] * surface.normals[top]).sum(1)).max() / min(field.cover.max(), 1), 1e-30))
    room = ALL_TOGETHER * muscles.creature.height / max(joined.sizes.max(), 1e-30)
    boost = float(max(min(least / min(crests), MOST_BOOST, room), 1))
    shares = np.array(parts) / max(parts)
    tensions = np.minimum(np.maximum(shares**2, least / np.array(crests)) / boost, 1)
    order = np.argsort(-shares, kind="stable")[:MOST_MEMBERS]
    widenings = shares**2 / (shares[order] ** 2).sum() / boost
    return tuple(Member(group[n], float(tensions[n]), float(widenings[n])) for n in order), boost


def _groups(
    muscles: Musculature, surface: Surface, fields: list[Field], chosen: list[int], looks: Looks, most: int
) -> list[list[int]]:
    """Merges the slightest into the one most like it, on both sides alike, and never the left with the right."""
    stride, placed = -(-len(surface.points) // PROBES), muscles.placed
    samples = np.zeros((len(fields), -(-len(surface.points) // stride), 3), np.float32)
    for sample, field in zip(samples, fields, strict=True):
        kept = field.rows % stride == 0
        sample[field.rows[kept] // stride] = field.scaled(np.sqrt(surface.areas[field.rows]) * (field.cover > 0)).moves[
            kept
        ]
    samples, twins = samples.reshape(len(fields), -1), muscles.muscle_twins
    overlaps = (samples @ samples.T).astype(float) + 1e-30 * np.eye(len(fields))
    overlaps += overlaps[np.ix_(twins, twins)]
    names = [muscle.name for muscle in muscles.creature.muscles]
    by_hand = np.array([looks.own(name) != Look() for name in names])
    worth = np.where(by_hand, BY_HAND, 1.0)
    travels = abs(muscle_geometry(muscles.creature)[1]) @ np.ptp(muscles.creature.ranges, axis=0)
    worth *= LEAST_TRAVEL + travels / muscles.bellies.course.length  # the eye follows those that change most
    worth *= np.cbrt(muscles.bellies.radii) * [1 if belly.on_limb else ON_TRUNK for belly in placed]
    sides, hosts = np.array([(belly.side, belly.host) for belly in placed]).T
    above = np.array(muscles.creature.parents)[hosts, None] == hosts
    apart = np.select([hosts[:, None] == hosts, above | above.T], APART[:2], APART[2])

    groups = [[index] for index in chosen]
    while len(groups) > max(most, 0):
        means = np.zeros((len(groups), len(fields)))
        for row, group in zip(means, groups, strict=True):
            row[group] = 1 / len(group)
        shared, firsts = means @ overlaps @ means.T, [group[0] for group in groups]
        sizes, counts = np.sqrt(shared.diagonal()), np.array([len(group) for group in groups])
        values = np.cbrt(sizes) * [worth[group].max() for group in groups]
        costs = np.minimum.outer(values, values) * (1.02 - shared / np.outer(sizes, sizes)) ** 2
        costs *= means @ apart @ means.T
        # One that lies on another would merge with it for nothing, and its own settings would then hardly show.
        costs += costs.max() * (np.add.outer(means @ by_hand, means @ by_hand) > 0)
        costs[(sides[firsts, None] != sides[firsts]) | (np.add.outer(counts, counts) > MOST_MEMBERS)] = np.inf
        np.fill_diagonal(costs, np.inf)
        if np.isinf(costs.min()):
            slightest = firsts[values.argmin()]
            groups = [group for group in groups if not {slightest, twins[slightest]} & set(group)]
            continue
        pair = np.array(firsts)[list(np.unravel_index(costs.argmin(), costs.shape))]
        for one, other in (pair, twins[pair]):
            merging = [group for group in groups if one in group or other in group]
            if len(merging) == 2 and sides[one] == sides[other]:
                groups = [group for group in groups if group not in merging] + [merging[0] + merging[1]]
    return groups


def _jiggles(
    muscles: Musculature, surface: Surface, fields: list[Field], looks: Looks, masks: Painted, most: int
) -> Iterator[Shape]:
    """The flesh that swings most, on both sides alike."""
    covers, wanted = np.zeros((2, len(surface.points)))
    for field, muscle in zip(fields, muscles.creature.muscles, strict=True):
        covers[field.rows] += field.cover
        wanted[field.rows] += field.cover * (looks.own(muscle.name).jiggle - 1)
    amounts = looks.whole.jiggle * (1 + wanted / np.maximum(covers, 1))
    amounts *= masks(looks.whole.mask, False) if looks.whole.mask else 1
    swings, sizes = {}, np.zeros(len(muscles.rest))
    for body in muscles.fleshy:
        rows, swing = wobble_field(muscles, surface, body)
        swings[body] = rows, swing * amounts[rows]
        sizes[body] = np.cbrt(surface.areas[rows] @ swings[body][1])
    twins = muscles.body_twins
    pairs = {tuple(sorted({body, twins[body]} & {*np.flatnonzero(sizes)})) for body in swings} - {()}
    options = sorted(
        (-share * sizes[list(pair)].max(), pair, axis) for pair in pairs for axis, share in JIGGLE_AXES.items()
    )
    for _, pair, axis in options:
        if len(pair) <= most:
            most -= len(pair)
            for body in pair:
                rows, swing = swings[body]
                moves = np.outer(swing, unit(muscles.rest[body, :3, axis])).astype(np.float32)
                name = f"jiggle {muscles.creature.bodies[body].name} {'xyz'[axis]}"
                yield Shape(name, Field(rows, moves, NOTHING.cover), jiggle=(int(body), axis))
