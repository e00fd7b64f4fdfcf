"""Strokes of wings and fins. Each gives the rotations of one wing's bodies through one beat, from the top of it."""

from dataclasses import dataclass

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.posing import UP, Array, quaternion_matrix, unit
from .physique import Physique, Wing
from .waves import Changes, X, Y, Z, turned

STROUHAL = 0.3  # frequency times the tip's travel, over the speed: that of nearly all that swims or flies
FLATTENING, STRETCHING = 0.7, 0.85  # how much of a wing's droop, and of its folding, is taken out as it spreads
MOST_SWEEP = 0.5  # radians, by which a wing swings fore or aft to be over the weight
# Radians for a unit of each mode; the first two are shares.
UNITS = {"amplitude": 0.25, "feather": 0.25, "incidence": 0.12, "sweep": 0.2, "dihedral": 0.2, "tilt": 0.25}


@dataclass(frozen=True)
class Flap:
    """Radians. A wing bends as it beats: its tip swings further than its root, and later."""

    root: float
    tip: float
    lag: float
    feather: float  # the share of the angle of the flow that it turns into
    incidence: float = 0.0
    fold: float = 0.0  # backwards at the tip, on the way up
    spreads: bool = False
    tilt: float = 0.0  # of the plane in which it beats, from upright
    sweep: float = 0.0  # forwards, in that plane


BIRD = Flap(0.55, 0.85, 0.9, 0.6, 0.17, 0.6, spreads=True)
# For wings that cannot spread level. They stand on edge and sweep to and fro, more or less behind the shoulder.
INSECTS = tuple(Flap(0.7, 0.7, 0.0, 1.3, spreads=True, tilt=1.2, sweep=sweep) for sweep in (0.0, -0.3, -0.6))
RAY = Flap(0.25, 1.0, 1.2, 0.6)
STILL = Flap(0.0, 0.0, 0.0, 0.0)


def flap(body: Physique, wing: Wing, manner: Flap, phases: Array, changes: Changes) -> Array:
    """(phases, its bodies, 3, 3)"""
    creature = body.creature
    own = {name: size * (changes[name] + wing.side * changes[f"uneven {name}"]) for name, size in UNITS.items()}
    inner, outer = wing.inner, wing.outer
    if any(len(getattr(creature.bodies[each].joint, "axes", ())) < 3 for each in wing.bodies[1:]):
        outer = np.linalg.norm(wing.middle - wing.root) / wing.length + 0 * outer  # its root twists for all of it
    beat = 2 * np.pi * phases[:, None] - manner.lag * inner
    swing = (manner.root + (manner.tip - manner.root) * inner) * (1 + own["amplitude"])
    # At a Strouhal number the tip's greatest speed is pi times that, over the speed ahead.
    rising = -np.sin(beat) * np.pi * STROUHAL * outer
    twist = (
        manner.incidence + own["incidence"] + (manner.feather + own["feather"]) * np.arctan(rising) * bool(manner.root)
    )
    sweep = own["sweep"] - manner.fold * inner * (1 - np.sin(beat)) ** 2 / 4
    beating = turned(X, wing.side * (own["dihedral"] - manner.sweep + swing * np.cos(beat))) @ turned(
        Z, -wing.side * sweep
    )
    turns = turned(-Y, manner.tilt + own["tilt"]) @ beating @ turned(-Y, twist)
    return np.asarray(turns @ _spread(body, wing, manner.tilt) if manner.spreads else turns)


def _spread(body: Physique, wing: Wing, tilt: float) -> Array:
    """What takes its bodies from the stance to level and stretched out to the side, with their lift over the weight."""
    creature, hulls = body.creature, [body.hulls[each] for each in wing.bodies]

    def frame(along: Array, normal: Array) -> Array:
        aside = unit(np.cross(normal, along))
        return np.column_stack([along, aside, np.cross(along, aside)])

    level = frame(wing.side * Y, UP)
    either_way = (level @ frame(unit(wing.middle - wing.root), way * wing.normal).T for way in (1, -1))
    whole = max(either_way, key=lambda turn: np.trace(turned(-Y, tilt) @ turn))
    normals = np.array([each.axes[:, 2] for each in hulls]) @ whole.T
    droops = np.cross(normals * np.sign(normals[:, 2:]), UP)
    turns = quaternion_matrix(rotations.from_vector(FLATTENING * droops)) @ whole
    if len(hulls) > 1:  # it may have been modelled half folded
        spans = np.einsum("bij,bj->bi", turns, wing.spans)
        turns = turned(Z, STRETCHING * np.arctan2(spans[:, 0] * wing.side, spans[:, 1] * wing.side)) @ turns

    places = {wing.bodies[0]: np.zeros(3)}
    for index in wing.bodies[1:]:
        parent = creature.parents[index]
        step = turns[wing.bodies.index(parent)] @ (creature.pivots[index] - creature.pivots[parent])
        places[index] = places[parent] + step
    middles = [
        places[index] + turn @ (hull.centre - creature.pivots[index])
        for index, turn, hull in zip(wing.bodies, turns, hulls, strict=True)
    ]
    ahead, aside, _ = np.average(middles, 0, [each.area for each in hulls])
    weight = np.average(creature.centres, 0, creature.masses * [each.role != "wing" for each in creature.bodies])
    sweep = np.clip((weight[0] - wing.root[0] - ahead) / max(abs(aside), 1e-9), -MOST_SWEEP, MOST_SWEEP)
    return np.asarray(turned(Z, -wing.side * sweep * (not tilt)) @ turns)
