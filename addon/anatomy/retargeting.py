"""Carries a sketch over to a creature with another skeleton, by the part that each body plays."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import runs
from ...solver.mechanics.posing import UP, Array, unit
from ...solver.motion.footing import grounded
from ...solver.motion.sketch import Sketch

Chain = list[int]


def retargeted(sketch: Sketch, source: Creature, creature: Creature) -> Sketch:
    """Limbs point as the source's do, whatever either stance. The trunk, the head and the feet turn as its do.

    The feet go where its feet go, at the creature's size, so planted ones stay so. A fit bends the legs to them.
    """
    if len(source.legs) != len(creature.legs):
        raise ThewError(
            f"its skeleton is another rig's, with {len(source.legs)} legs, and this one has {len(creature.legs)}"
        )
    turns = {0: sketch.turns[:, 0]}
    for ours, theirs in zip(_spines(creature), _spines(source), strict=True):
        if theirs:
            shares = np.arange(1, len(ours) + 1) / max(len(ours), 1)
            nearest = np.maximum(np.rint(shares * len(theirs)).astype(int) - 1, 0)
            turns |= {body: sketch.turns[:, theirs[each]] for body, each in zip(ours, nearest, strict=True)}
    for (ours, our_foot), (theirs, their_foot) in zip(_limbs(creature), _limbs(source), strict=True):
        aims = _directions(creature, ours + our_foot[:1]), _directions(source, theirs + their_foot[:1])
        for body, other, own, wanted in zip(ours, theirs, *aims, strict=False):
            turns[body] = rotations.product(sketch.turns[:, other], _swing(own, wanted))
        turns |= {body: sketch.turns[:, other] for body, other in zip(our_foot, their_foot, strict=False)}
    on_ground, planted = grounded(source, sketch)
    scale, floor = creature.length_scale / source.length_scale, (sketch.positions - on_ground.positions)[0, 0, 2] * UP
    places = (sketch.positions - floor) * scale
    positions = [places[:, 0] + creature.pivots[0] - source.pivots[0] * scale]
    for body, parent in list(enumerate(creature.parents))[1:]:
        turns.setdefault(body, turns[parent])
        positions.append(
            positions[parent] + rotations.rotate(turns[parent], np.subtract(*creature.pivots[[body, parent]]))
        )
    for (_, ours), (_, theirs) in zip(_limbs(creature)[: len(creature.legs)], _limbs(source), strict=False):
        leg = next(i for i, leg in enumerate(source.legs) if source.bodies[theirs[0]].name in leg.foot)
        apart = creature.pivots[ours[0]] - creature.pivots[0] - (source.pivots[theirs[0]] - source.pivots[0]) * scale
        wanted = places[:, theirs[0]] - places[:, 0] + positions[0] + _held(apart, turns[0], planted[:, leg])
        shift = wanted - positions[ours[0]]
        for body in ours:
            positions[body] = positions[body] + shift
    in_order = [turns[body] for body in range(len(creature.bodies))]
    return replace(sketch, positions=np.stack(positions, 1), turns=np.stack(in_order, 1), keyed={})


def _held(offset: Array, turns: Array, planted: Array) -> Array:
    """(frames, 3): an offset that turns with the body's heading, but only while the foot is in the air."""
    frames, headings = np.arange(len(turns)), np.unwrap(np.angle(rotations.headings(turns)))
    for run in runs(planted):
        headings[run] = headings[run].mean()
    headings = np.interp(frames, frames[planted], headings[planted]) if planted.any() else headings
    return rotations.rotate(rotations.from_vector(headings[:, None] * UP), offset)


def _spines(creature: Creature) -> list[Chain]:
    return [_longest(creature, role) for role in ("trunk", "head", "tail")]


def _limbs(creature: Creature) -> list[tuple[Chain, Chain]]:
    """Each leg's bodies above its foot, and in it; then those of each arm, which has no foot."""
    legs = [
        (
            [
                body
                for body in _indices(creature, leg.bodies[: -len(leg.foot)])
                if creature.bodies[body].role != "girdle"
            ],
            _indices(creature, leg.foot),
        )
        for leg in creature.legs
    ]
    legs.sort(key=lambda leg: (creature.pivots[leg[1][0], 1] > 0, creature.pivots[leg[1][0], 0]))
    return [*legs, *((_longest(creature, "arm", side), []) for side in (1, -1))]


def _indices(creature: Creature, names: tuple[str, ...]) -> Chain:
    return [creature.body_index[name] for name in names]


def _longest(creature: Creature, role: str, side: int = 0) -> Chain:
    """The longest chain of bodies with this role, without the root."""
    chains: dict[int, Chain] = {}
    for body, parent in list(enumerate(creature.parents))[1:]:
        if creature.bodies[body].role == role and side * creature.centres[body, 1] >= 0:
            chains[body] = [*chains.get(parent, []), body]
    return max(chains.values(), key=len, default=[])


def _directions(creature: Creature, chain: Chain) -> Array:
    ends = np.concatenate([creature.pivots[chain[1:]], creature.centres[chain[-1:]]])
    return unit(ends - creature.pivots[chain])


def _swing(before: Array, after: Array) -> Array:
    """The least turn from one direction to another."""
    return unit(np.r_[1 + before @ after + 1e-9, np.cross(before, after)])
