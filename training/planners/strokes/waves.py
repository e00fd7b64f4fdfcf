"""Strokes of the spine: a fish's, a whale's and a snake's. Each gives every body's rotation through one beat."""

from collections.abc import Mapping

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array, quaternion_matrix
from .physique import Physique

X, Y, Z = np.eye(3)
Changes = Mapping[str, float]  # by the name of a mode, in its units; zero for any that is left out

# A fish's sway, in lengths, is least behind the head, and 0.13 at the tip of the tail.
SWAY = (0.015, -0.075, 0.19)
FISH_WAVES = 0.95  # along its body
SNAKE_WAVES, SNAKE_WINDING = 1.3, 0.72  # and the greatest angle to its path, in radians
STEADY_HEAD = 0.12  # of its length, over which a snake's winding builds up
# For a unit of each mode
AMPLITUDE, LAG = 0.3, 0.15  # shares of the sway, and of the waves
BEND, NOD = 0.9, 0.2  # radians from nose to tail, and of the front third alone


def turned(axis: Array, angles: Array | float) -> Array:
    return quaternion_matrix(rotations.from_vector(np.multiply.outer(angles, axis)))


def wave(body: Physique, kind: str, phases: Array, changes: Changes) -> Array:
    """(phases, bodies of the spine, 3, 3). A `kind` that has no wave only bends."""
    ends = body.stations / body.length
    middles, size, lag = (ends[1:] + ends[:-1]) / 2, 1 + AMPLITUDE * changes["amplitude"], 1 + LAG * changes["lag"]
    swings = np.zeros((len(phases), len(middles)))
    if kind == "slither":
        winding = SNAKE_WINDING * size * np.minimum(0.6 + 0.4 * middles / STEADY_HEAD, 1)
        swings = winding * np.sin(2 * np.pi * (SNAKE_WAVES * lag * middles - phases[:, None]))
    elif kind in ("side", "vertical"):
        sway = size * np.polyval(SWAY[::-1], ends) * np.sin(2 * np.pi * (FISH_WAVES * lag * ends - phases[:, None]))
        swings = -np.arcsin(np.clip(np.diff(sway) / np.diff(ends), -0.9, 0.9))
    front = np.clip(1 - 3 * middles, 0, None)
    yaws = BEND * changes["bend"] * (0.5 - middles) + NOD * changes["look"] * front
    pitches = BEND / 2 * changes["arch"] * (0.5 - middles) + NOD * changes["nod"] * front
    ahead = body.headwards[body.spine]
    yaws -= np.arctan2(ahead[:, 1], ahead[:, 0]) * (not body.creature.legs)  # it may have been modelled coiled
    if kind == "fly":  # its tail streams out behind
        is_tail = np.array([body.creature.bodies[each].role == "tail" for each in body.spine])
        pitches -= np.arcsin(ahead[:, 2]) * is_tail
    is_vertical = kind == "vertical"
    return np.asarray(turned(Z, yaws + swings * (not is_vertical)) @ turned(-Y, pitches + swings * is_vertical))
