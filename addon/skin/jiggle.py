"""Loose flesh as damped springs: one of muscle and one of fat for each body, driven by its acceleration."""

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY
from ...solver.mechanics.posing import Array
from .musculature import Musculature

SLACK_FREQUENCY = 1.6  # swings in a time scale: about 5 Hz for a person
FREQUENCIES = (3.5, 7.0)  # Hz: slower is jelly, and faster does not show at 24 frames a second
FAT_FREQUENCY = 0.8  # of slack muscle's
TENSING = 3.0  # a fully active muscle swings this many times faster again, and so a sixteenth as far
DECAY = 10.0  # a second: half a second leaves under 1%
LEAN_FAT = 0.12  # the share of fat in flesh; the Fat mass profile is all fat
FULL_SWING = 3.0 * EARTH_GRAVITY  # the acceleration that takes slack flesh most of the way that it can go
MEMORY = 0.7  # s, after which nothing is left of an impact


def jiggle(muscles: Musculature, moves: Array, activations: Array, rate: float, loop: bool = False) -> Array:
    """(frames, fleshy bodies, 3), from -1 to 1: the flesh's swing along each body's own axes, those of the stance."""
    creature, bodies = muscles.creature, muscles.fleshy
    centres = np.einsum("fbij,bj->fbi", moves[:, bodies, :3], np.c_[creature.centres[bodies], np.ones(len(bodies))])
    velocities = np.diff(centres, axis=0) * rate
    if not len(velocities):
        return np.zeros_like(centres)
    before, after = (velocities[-1:], velocities[:1]) if loop else (velocities[:1], velocities[-1:])
    pushes = -np.diff(np.r_[before, velocities, after], axis=0) * rate / FULL_SWING

    bulks = np.equal.outer([belly.host for belly in muscles.placed], bodies) * muscles.bellies.radii[:, None] ** 2
    tension = np.clip(activations, 0, 1) @ (bulks / np.maximum(bulks.sum(0), 1e-30))
    stiffening = np.stack([1 + TENSING * tension, np.ones_like(tension)], 1)[..., None]  # (frames, 2, bodies, 1)
    slack = 2 * np.pi * np.clip(SLACK_FREQUENCY / creature.time_scale, *FREQUENCIES)
    roots = stiffening * (1j * slack * np.array([1, FAT_FREQUENCY])[:, None, None] - DECAY)
    rests, steps = pushes[:, None] / stiffening**2, np.exp(roots / rate)

    # Each frame's step is exact, so no frame rate makes it unstable. A loop is run up from the laps before it.
    count = len(moves) - loop
    swings, place, speed = np.zeros_like(rests), np.zeros(rests.shape[1:]), 0.0
    for frame in np.arange(-round(MEMORY * rate) * loop, count) % count:
        root, offset = roots[frame], place - rests[frame]
        wave = (offset + 1j * (offset * root.real - speed) / root.imag) * steps[frame]
        swings[frame] = place = rests[frame] + wave.real
        speed = (wave * root).real
    swings[count:] = swings[0]
    fat = np.maximum(muscles.fat[bodies], LEAN_FAT)[:, None]
    own = np.einsum("fbji,fbj->fbi", moves[:, bodies, :3, :3], (1 - fat) * swings[:, 0] + fat * swings[:, 1])
    return np.asarray(own / np.sqrt(1 + (own**2).sum(2, keepdims=True)))
