"""Fits capsules to each body's skin, and small spheres to the corners of the soles."""

from dataclasses import replace
from itertools import product

import numpy as np

from ...solver.body.check_geometry import collider_overlaps
from ...solver.body.creature import Collider, Creature, Vector
from ...solver.mechanics.posing import Array, unit
from .geometry import LEFT, REFLECT, as_vector, length, subsampled
from .layout import Layout
from .placement import snapped

# Lengths in h are in leg lengths.
CLEARANCE = 0.06  # h: how far all but the feet keep from the ground, so that a step is not counted as a fall
THINNEST = 1e-4  # heights: the least radius that survives rounding

# Capsules
FEWEST_INSIDE, FEWEST_IN_SHAFT = 30, 10  # points: with fewer, the skin or the whole limb gives a steadier fit
TRIMMED = 100  # one point in so many is left off each end of each axis, which ignores ears and spikes
TRIM_ALLOWANCE = 1.1  # the trimmed inside falls this much short of the skin
THINNEST_BODY, THINNEST_LIMB = 0.004, 0.006  # heights of radius, so that a sheet or a wire can still touch
WIDE = 1.45  # width over thickness: a flatter body gets two capsules side by side
SHAFT_START = 0.3  # of a limb bone's length: nearer the joint, its weights stray on to the trunk
STOUTEST, STOUT_MARGIN = 0.6, 0.02  # of its length, plus heights: a thicker limb has taken some of the trunk's skin
MOST_OFFSET = 0.7  # of the radius, so that the bone stays inside its capsule
INSET, MOST_INSET = 0.5, 0.45  # of the radius, and of the length: keeps the round ends from bulging past the joints
UPRIGHT = 0.5  # sine of its slope: a steeper capsule clears the ground by being shortened, and not lifted

# Feet
SOLE_DEPTH, ON_GROUND = 0.035, 0.01  # h: skin this near a foot's lowest point is its sole, and one this low is grounded
TALL_FOOT, SHIN_CLEARANCE = 0.3, 1.5  # h: a taller foot is a shin too, and gets a capsule this many clearances up
LONG_SOLE, STRAIGHT_SOLE = 2, 0.97  # ratio of variances, and cosine with ahead: when a sole has a direction of its own
SHORTEST_FLAT_FOOT, NARROWEST_FLAT_FOOT = 0.2, 0.08  # h: the least that two legs can balance on
SMALLEST_PAD, LARGEST_PAD = 0.025, 0.07  # h of radius: a smaller sphere catches on bumps, and a larger one rolls
TOE_INSET, PAD_INSET = 0.6, 0.8  # radii inside the sole's end; less than one, since a sphere touches at its centre
SHORTEST_TOE = 0.04  # h from the ball to the spheres at the tip, so that the ground can bend it
LONG_PAW = 0.03  # h from its middle: a paw that reaches further gets two spheres

# Overlaps
GAP = 0.01  # h that is left between colliders once they are thinned
OVERCUT, MOST_CUT = 1.4, 0.7  # times its share of the overlap, as one pass must do; and of the radius, so some is left
RESTING = 1e-3  # gaps: a sphere this near the ground is a sole, and stays on it

_OUTWARDS = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])


def body_colliders(layout: Layout, leg_length: float) -> dict[int, tuple[Collider, ...]]:
    fitted: dict[int, list[Collider]] = {}
    for body in layout.bodies:
        settings, image = layout.settings[body], layout.mirror_image(body)
        if settings.collider == "custom":
            fitted[body] = [
                _collider(layout.point(body, c.start), layout.point(body, c.end), c.radius * layout.height)
                for c in settings.colliders
            ]
        elif image in fitted and _fits_alike(layout, body, image):
            fitted[body] = [_collider(REFLECT * c.start, REFLECT * c.end, c.radius) for c in fitted[image]]
        else:
            fitted[body] = _fit(layout, body, leg_length)
    return {body: tuple(_rounded(each, layout.height) for each in shapes) for body, shapes in fitted.items()}


def separated(creature: Creature, layout: Layout) -> Creature:
    """With fitted colliders thinned until parts that ought to collide no longer overlap in the stance."""
    owners, excess = collider_overlaps(creature)
    bones = [layout.rig.bone_index[body.name] for body in creature.bodies]
    shapes = [each for body in creature.bodies for each in body.colliders]
    radii = np.array([each.radius for each in shapes])
    gives = radii * [layout.settings[bones[owner]].collider != "custom" for owner in owners]
    gap = GAP * creature.length_scale
    shares = gives[:, None] / np.maximum(gives[:, None] + gives, 1e-30)
    cuts = np.minimum((shares * np.maximum(excess + gap, 0)).max(1, initial=0) * OVERCUT, MOST_CUT * radii)
    slimmed: list[list[Collider]] = [[] for _ in creature.bodies]
    for owner, shape, cut in zip(owners, shapes, cuts, strict=True):
        drop = [0, 0, cut if abs(shape.start[2] - shape.radius) < RESTING * gap else 0]
        thinner = _collider(np.subtract(shape.start, drop), np.subtract(shape.end, drop), shape.radius - cut)
        slimmed[owner].append(_rounded(thinner, layout.height) if cut else shape)
    bodies = (replace(body, colliders=tuple(own)) for body, own in zip(creature.bodies, slimmed, strict=True))
    return replace(creature, bodies=tuple(bodies))


def outline(layout: Layout, body: int) -> tuple[Vector, ...]:
    """The farthest point of its skin in each of 26 directions. A body that is to have no collider has none."""
    skin = layout.flesh[body].skin
    if not len(skin) or layout.settings[body].collider == "none":
        return ()
    points = skin[(_OUTWARDS @ skin.T).argmax(1)]
    if layout.mirror_image(body) == body:
        points = np.r_[points, points * REFLECT]
    return tuple(map(as_vector, np.unique(snapped(points, 100 * layout.height), axis=0)))


def sole_points(skin: Array, leg_length: float) -> Array:
    return skin[skin[:, 2] <= skin[:, 2].min() + SOLE_DEPTH * leg_length]


def _fits_alike(layout: Layout, body: int, other: int) -> bool:
    one, two = layout.settings[body], layout.settings[other]
    return (one.collider, one.foot, one.toe) == (two.collider, two.foot, two.toe)


def _collider(start: Array, end: Array, radius: float) -> Collider:
    return Collider(as_vector(start), as_vector(end), float(radius))


def _rounded(shape: Collider, height: float) -> Collider:
    start, end = snapped([shape.start, shape.end], height)
    return _collider(start, end, float(snapped(max(shape.radius, THINNEST * height), height)))


def _fit(layout: Layout, body: int, leg_length: float) -> list[Collider]:
    settings, flesh = layout.settings[body], layout.whole_flesh[body]
    if settings.collider == "none" or (settings.collider == "auto" and settings.role == "girdle"):
        return []
    if settings.collider == "auto" and layout.is_toe(body) and len(layout.whole_flesh[layout.parents[body]].skin):
        return _soles(layout, layout.parents[body], layout.whole_flesh[layout.parents[body]].skin, leg_length, body)
    skin = flesh.skin
    if len(skin) < 4:
        skin = np.linspace(layout.pivots[body], layout.far_end(body), 4)
    shapes = _capsules(layout, body, skin)
    if not layout.legs:
        return [_raised(shape, skin[:, 2].min()) for shape in shapes]
    if not settings.foot:
        # A collider is not raised above skin that really lies on the ground, so that the check can report it.
        lowest = max(skin[:, 2].min(), 0) if layout.role(body) != "leg" else np.inf
        return [_raised(shape, min(CLEARANCE * leg_length, lowest)) for shape in shapes]
    if settings.collider != "auto":
        return [_lowered(shape, skin[:, 2].min()) for shape in shapes]
    soles = _soles(layout, body, skin, leg_length)
    if np.ptp(skin[:, 2]) < TALL_FOOT * leg_length:
        return soles
    return soles + [_raised(shape, skin[:, 2].min() + SHIN_CLEARANCE * CLEARANCE * leg_length) for shape in shapes[:1]]


def _capsules(layout: Layout, body: int, skin: Array) -> list[Collider]:
    shape, inside = layout.settings[body].collider, layout.whole_flesh[body].inside
    solid = inside if len(inside) > FEWEST_INSIDE else skin
    middle = solid.mean(0)
    axes = np.linalg.eigh(np.cov(solid.T))[1].T[::-1]
    axes *= np.sign(axes[range(3), abs(axes).argmax(1)])[:, None]
    if shape != "sphere" and layout.role(body) in ("leg", "arm") and len(layout.children(body)) == 1:
        return [_along_bone(layout, body, solid)]
    along = np.sort((subsampled(solid, 3000) - middle) @ axes.T, axis=0)
    trim = len(along) // TRIMMED
    low, high = along[trim], along[-1 - trim]
    half = np.maximum((high - low) / 2 * (TRIM_ALLOWANCE if solid is inside else 1), THINNEST_BODY * layout.height)
    middle = middle + (low + high) / 2 @ axes
    if layout.mirror_image(body) == body:
        middle = middle * (1 - LEFT)
    if shape == "sphere":
        return [_collider(middle, middle, np.prod(half) ** (1 / 3))]
    wide = shape == "auto" and half[1] > WIDE * half[2] and layout.role(body) not in ("leg", "arm")
    radius = max(half[2], half[1] / 4) if wide else (half[1] + half[2]) / 2
    reach = axes[0] * max(half[0] - radius, 0)
    sides = [-1, 1] if wide else [0]
    centres = [middle + side * axes[1] * (half[1] - radius) for side in sides]
    return [_collider(centre - reach, centre + reach, radius) for centre in centres]


def _along_bone(layout: Layout, body: int, solid: Array) -> Collider:
    """From joint to joint: a limb's weights often stray on to the trunk, and would tilt a free fit."""
    start, span = layout.pivots[body], layout.far_end(body) - layout.pivots[body]
    along = (solid - start) @ unit(span) / length(span)
    beside = solid - start - along[:, None] * span
    shaft = (along > SHAFT_START) & (along < 1)
    beside = beside[shaft] if shaft.sum() > FEWEST_IN_SHAFT else beside
    offset = beside.mean(0)
    # Half of an even disc lies within 1 / sqrt(2) of its radius.
    radius = max(np.sqrt(2) * np.median(np.linalg.norm(beside - offset, axis=1)), THINNEST_LIMB * layout.height)
    radius = min(radius, STOUTEST * length(span) + STOUT_MARGIN * layout.height)
    offset *= min(1, MOST_OFFSET * radius / max(length(offset), 1e-30))
    inset = unit(span) * min(INSET * radius, MOST_INSET * length(span))
    return _collider(start + offset + inset, start + offset + span - inset, radius)


def _raised(shape: Collider, floor: float) -> Collider:
    """Shortened if it stands upright, or else lifted, so that none of it is below `floor`."""
    low, high = sorted((np.array(shape.start), np.array(shape.end)), key=lambda end: end[2])
    lack = floor + shape.radius - low[2]
    if lack <= 0:
        return shape
    if high[2] - low[2] > max(lack, UPRIGHT * length(high - low)):
        return _collider(low + (high - low) * lack / (high[2] - low[2]), high, shape.radius)
    radius = max(shape.radius - lack / 2, shape.radius / 2)
    low[2], high[2] = floor + radius, max(high[2], floor + radius)
    return _collider(low, high, radius)


def _lowered(shape: Collider, floor: float) -> Collider:
    drop = np.array([0, 0, min(shape.start[2], shape.end[2]) - shape.radius - floor])
    return _collider(shape.start - drop, shape.end - drop, shape.radius)


def _soles(layout: Layout, body: int, skin: Array, leg_length: float, toe: int | None = None) -> list[Collider]:
    """A foot's spheres, or those of its `toe`."""
    sole = sole_points(skin, leg_length)
    floor = sole[:, 2].min() if sole[:, 2].min() > ON_GROUND * leg_length else 0.0
    spreads, directions = np.linalg.eigh(np.cov(np.r_[sole, sole][:, :2].T))
    directions *= np.where(directions[0, 1] < 0, -1, 1)
    is_turned = spreads[1] > LONG_SOLE * spreads[0] and abs(directions[0, 1]) < STRAIGHT_SOLE
    along = directions[:, 1] if is_turned else np.array([1.0, 0.0])
    axes = np.array([unit(along), [-along[1], along[0]]])
    flat = sole[:, :2] @ axes.T
    middle, half = (flat.max(0) + flat.min(0)) / 2, np.ptp(flat, axis=0) / 2
    if len(layout.legs) <= 2 and layout.settings[body].joint != "passive":
        half = np.maximum(half, np.array([SHORTEST_FLAT_FOOT, NARROWEST_FLAT_FOOT]) * leg_length / 2)
        radius = min(SMALLEST_PAD * leg_length, half.min() / 2)
        offsets = [(half - radius * np.array([TOE_INSET, 1])) * (x, y) for x in (-1, 1) for y in (-1, 1)]
    else:
        radius = float(np.clip(half.min(), SMALLEST_PAD * leg_length, LARGEST_PAD * leg_length))
        reach = np.where(half == half.max(), half - PAD_INSET * radius, 0) * [1, half[1] > half[0]]
        offsets = [-reach, reach] if length(reach) > LONG_PAW * leg_length else [np.zeros(2)]
    radius = float(snapped(radius, layout.height))
    if toes := [child for child in layout.children(body) if layout.is_toe(child)]:
        ball, sides = layout.pivots[toes[0]][:2] @ axes[0] - middle[0], sorted({offset[1] for offset in offsets})
        heel, tip = (pick(offset[0] for offset in offsets) for pick in (min, max))
        rows = [heel, ball] if heel < ball - radius else [ball]
        rows = rows if toe is None else [max(tip, ball + SHORTEST_TOE * leg_length)]
        offsets = [np.array([row, side]) for row in rows for side in sides]
    centres = [np.r_[(middle + offset) @ axes, floor + radius] for offset in offsets]
    return [_collider(centre, centre, radius) for centre in centres]
