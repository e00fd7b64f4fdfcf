"""How each muscle, and each body's loose flesh, moves the skin.

A field depends on a point's place and its weights, and never on a mesh's normals or edges. So it is as smooth on a
dense mesh as on a coarse one, it is the same on both sides of a seam, and clothes move with the skin beneath them.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.posing import Array
from .looks import Look
from .musculature import Belly, Musculature
from .surface import Surface

# A belly's dome, when it is fully active
RISE = 0.2  # of the skin's distance from the bone
LOWEST, HIGHEST = 0.0045, 0.011  # heights: less would not be seen, and more looks like a lump
MOST_RISE = 0.4  # of that distance, however thin the limb
WEAKEST = 0.65  # of the rise, for a muscle that is slight beside the others on its body
HALF_ANGLE = 1.35  # rad round the bone, from its crest to its foot
WIDEST = 0.085  # heights, likewise, on a thick trunk
HOLLOW_END, DEEPEST_HOLLOW = 2.1, 0.42  # the flesh sinks round its foot: times the dome's radius, and its rise
KEPT_VOLUME = 0.7  # of the dome's that is taken from there; the rest is the skin standing off the bone
LEAST_FACING = 0.5  # cosine: where the skin slants to the move, that is longer by as much
FAR = (1.8, 2.8)  # times the skin's distance from the bone, over which what stands off the body is left behind
LEAST_COVER = 1 / 3  # of the dome, on any free skin; with less it is moved
MOST_LIFT = 5.0  # for a mesh so coarse that no vertex is near the crest

FLAT_RISE, FLAT_REACH = 0.0055, 1.3  # a trunk's muscles are sheets: heights, and times as long
TENDON_RISE, TENDON_WIDTH = 0.3, 0.011  # of the dome's rise, and heights from its crest to its foot

# Whose skin it is
OWN_WEIGHT = (0.15, 0.9)  # on the bodies that the muscle crosses, over which its effect fades in
OTHER_SIDE = 0.1  # of weight on the opposite limb, at which there is none
MIDLINE_FADE = 0.045  # heights

WOBBLE, FAT_WOBBLE, MOST_WOBBLE = 0.11, 0.2, 0.012  # of the flesh's depth, for lean and for fat; and heights


@dataclass(frozen=True, eq=False)
class Field:
    rows: Array  # of the surface's points
    moves: Array  # (rows, 3)
    cover: Array  # (rows,), 0 to 1: how much of the muscle is beneath

    @property
    def sizes(self) -> Array:
        return np.asarray(np.sqrt(np.einsum("pi,pi->p", self.moves, self.moves)))

    def scaled(self, factors: Array | float) -> "Field":
        return replace(self, moves=self.moves * np.reshape(factors, (-1, 1)).astype(np.float32))


NOTHING = Field(np.zeros(0, int), np.zeros((0, 3), np.float32), np.zeros(0, np.float32))


def ramp(values: Array, start: float, end: float) -> Array:
    return smoothstep(np.clip((values - start) / (end - start), 0, 1))


def muscle_field(muscles: Musculature, surface: Surface, index: int, look: Look) -> Field:
    """The skin's move when the muscle is fully active, for an `amount` of one."""
    belly, height = muscles.placed[index], muscles.creature.height
    reach = belly.reach * look.length * (1 if belly.on_limb else FLAT_REACH)
    centre = belly.axis + 0.6 * look.peak * belly.reach * belly.along
    tendon_end = max(float((belly.tendon - centre) @ belly.along), reach)
    lengthwise = surface.points @ belly.along.astype(np.float32) - np.float32(centre @ belly.along)
    rows = np.flatnonzero((lengthwise > -HOLLOW_END * reach) & (lengthwise < max(HOLLOW_END * reach, tendon_end)))
    own = ramp(surface.weight_on(belly.bodies, rows), *OWN_WEIGHT)
    rows, own = rows[own > 0], own[own > 0]
    if not len(rows):
        return NOTHING
    own, lengthwise = own * _on_its_side(muscles, surface, belly, rows), lengthwise[rows]
    spokes = surface.points[rows] - centre - np.outer(lengthwise, belly.along)
    distances = np.maximum(np.linalg.norm(spokes, axis=1), 1e-9 * height)
    angles = np.arccos(np.clip(spokes @ belly.outwards / distances, -1, 1))
    # Normals only choose where the crest goes: not on skin that faces the bone, such as the ribs beside an arm.
    facings = (spokes * surface.normals[rows]).sum(1) / distances
    facings *= np.sign((own * surface.areas[rows]) @ np.where(distances <= np.median(distances), facings, 0))
    clear = surface.uncreased[rows] * ramp(facings, 0, LEAST_FACING)
    free = own * clear
    nearness = free * _dome(np.hypot(lengthwise / reach, angles / np.pi) / HOLLOW_END)
    if not nearness.any():
        return NOTHING
    if (free * _dome(np.hypot(lengthwise / reach, angles / HALF_ANGLE))).max() < LEAST_COVER:
        # It faces into the body or a crease, or the mesh has no vertex over it. So it shows in the nearest free skin.
        crest = nearness.argmax()
        angles = np.arccos(np.clip(spokes @ spokes[crest] / (distances * distances[crest]), -1, 1))
        lengthwise = lengthwise - lengthwise[crest]

    # The depth of the flesh, from the skin that is most nearly over the belly.
    votes = free * surface.areas[rows] * _dome(np.hypot(lengthwise / reach, angles / HALF_ANGLE)) ** 2
    if not votes.any():
        return NOTHING
    depth = float(votes @ distances / votes.sum())
    half_angle = min(look.spread * min(HALF_ANGLE, WIDEST * height / depth), 0.6 * np.pi)
    radii = np.hypot(lengthwise / reach, angles / half_angle)
    own *= (1 - ramp(distances / depth, *FAR)) * ramp(distances / depth, 0, 0.6)
    cover: Array = own * _dome(radii)
    cover /= max((cover * clear).max(), 1 / MOST_LIFT)
    # What the dome gains, the flesh round it gives up.
    hollow: Array = own * _dome(radii / HOLLOW_END) * ramp(radii, 0.2, 1.1)
    areas = surface.areas[rows]
    hollow *= min(KEPT_VOLUME * (areas @ cover) / max(areas @ hollow, 1e-30), DEEPEST_HOLLOW)

    ridge = _dome(angles * distances / (TENDON_WIDTH * height)) * _dome(
        2 * (lengthwise - 0.3 * reach) / (tendon_end - 0.3 * reach) - 1
    )
    ridge *= TENDON_RISE * (1 - ramp(surface.edges[rows] / (TENDON_WIDTH * height), 0.6, 1.2))

    neighbours = muscles.bellies.radii[[other.host == belly.host for other in muscles.placed]]
    bulk = max(float(np.sqrt(muscles.bellies.radii[index] / max(neighbours.max(), 1e-30))), WEAKEST)
    rise = min(np.clip(RISE * depth * bulk, LOWEST * height, HIGHEST * height), MOST_RISE * depth)
    rise = rise if belly.on_limb else min(rise, FLAT_RISE * height)
    facing = votes @ facings / votes.sum()
    heights = rise / max(facing, LEAST_FACING) * surface.soft[rows] * (cover - hollow + belly.on_limb * own * ridge)
    used = heights != 0
    moves = spokes[used] * (heights / distances)[used, None]
    return Field(rows[used], moves.astype(np.float32), (cover * surface.soft[rows])[used].astype(np.float32))


def wobble_field(muscles: Musculature, surface: Surface, body: int) -> tuple[Array, Array]:
    """Rows, and how far each can swing. Deep flesh swings most, and skin on a bone or at a joint hardly at all."""
    weights = surface.weight_on(np.arange(len(muscles.rest)) == body)
    rows = np.flatnonzero((weights > OWN_WEIGHT[0]) & (surface.soft > 0))
    points, votes = surface.points[rows].astype(float), surface.areas[rows] * weights[rows]
    if len(rows) < 4 or not votes.any():
        return rows[:0], np.zeros(0)
    depths = np.linalg.norm(points - muscles.on_bones(body, points), axis=1)
    usual = max(float(votes @ depths / votes.sum()), 1e-30)
    offsets = points - np.average(points, 0, votes)
    spreads, axes = np.linalg.eigh(offsets.T * votes @ offsets / votes.sum())
    middling = _dome(offsets @ axes[:, 2] / max(2.2 * np.sqrt(spreads[2]), 2 * usual))
    swing = min(
        usual * np.interp(muscles.fat[body], (0, 1), (WOBBLE, FAT_WOBBLE)), MOST_WOBBLE * muscles.creature.height
    )
    shares = middling * ramp(weights[rows], OWN_WEIGHT[0], 1) * ramp(depths / usual, 0.2, 1.4) * surface.soft[rows]
    return rows, swing * shares * (1 - ramp(depths / usual, *FAR))


def _dome(radii: Array) -> Array:
    """1 at zero, and 0 with no slope from one outwards."""
    return np.asarray(np.maximum(1 - radii**2, 0) ** 2)


def _on_its_side(muscles: Musculature, surface: Surface, belly: Belly, rows: Array) -> Array:
    if not belly.side:
        return np.ones(len(rows))
    opposite = surface.weight_on((muscles.body_sides == -belly.side) & ~belly.bodies, rows)
    central = surface.weight_on(muscles.body_sides == 0, rows)
    aside = belly.side * (surface.points[rows] @ muscles.midline[:3] + muscles.midline[3]) / muscles.creature.height
    return np.asarray((1 - ramp(opposite, 0, OTHER_SIDE)) * (1 - central * (1 - ramp(aside, 0, MIDLINE_FADE))))
