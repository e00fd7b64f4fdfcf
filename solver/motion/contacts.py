"""Contact residuals: planted feet rest on the ground and stay put, and nothing passes through it."""

from collections.abc import Iterator

import numpy as np

from ..mechanics.interpolation import smoothstep
from ..mechanics.posing import Array
from .footing import NEAR_GROUND, ContactSpheres
from .least_squares import Residuals, weighted
from .linearisation import Linearisation

# In leg lengths, and for slips leg lengths per time scale.
OFF_GROUND, THROUGH_GROUND, LOW_SWING = 0.001, 0.001, 0.004
SLIP, TWIST = 0.002, 0.02
FLAT = 0.015  # a part of a sole that is this near its lowest is laid on the ground too
CLEARANCE = 0.03


class Contacts:
    """The contact schedule: which spheres should touch the ground in each frame, taken from the first fit."""

    def __init__(self, first: Linearisation) -> None:
        creature, planted = first.creature, first.motion.planted
        self.spheres = spheres = ContactSpheres.of(creature)
        length = creature.length_scale
        heights = spheres.bottoms(creature, first.poses)[..., 2]
        self.is_foot = is_foot = spheres.legs >= 0
        down = np.c_[planted, np.zeros(len(planted), bool)][first.frames][:, spheres.legs]
        lowest = np.where(spheres.legs[:, None] == spheres.legs, heights[:, None], np.inf).min(2)
        above = (heights - lowest) / length
        self.pinned = down & (above < FLAT)
        self.nearness = down * np.clip(2 - 2 * above / FLAT, 0, 1) ** 2
        # A knee, a hand or a back that is on the ground bears weight too, but may slide. A tail only brushes it.
        is_tail = np.array([creature.bodies[body].role == "tail" for body in spheres.bodies])
        lying = ~is_foot & ~is_tail & (heights < NEAR_GROUND * length / 2)
        if not creature.legs:
            lying = heights < heights.min(1, keepdims=True) + NEAR_GROUND * length
        self.loaded = (down & (above < 2 * NEAR_GROUND)) | lying
        self.nearness += 0.3 * (lying & (heights == np.where(lying, heights, np.inf).min(1, keepdims=True)))
        self.clearances = is_foot * CLEARANCE * length * _lifted(first, down)

    def residuals(self, now: Linearisation, strictness: float) -> Iterator[Residuals]:
        creature, spheres = now.creature, self.spheres
        length, feet = creature.length_scale, self.is_foot
        bottoms = spheres.bottoms(creature, now.poses)
        heights = bottoms[..., 2]
        near = np.flatnonzero(feet | ((heights < 0) | self.loaded).any(0))
        shifts = now.linear(spheres.bodies[near], bottoms[:, near])

        weights = np.maximum((heights < 0) / THROUGH_GROUND, self.nearness / OFF_GROUND) * strictness / length
        yield weighted(heights[:, near], weights[:, near], lambda: [shifts[:, :, 2]])
        lacking = np.minimum(heights - self.clearances, 0)[:, near] * (self.clearances[:, near] > 0)
        yield weighted(lacking, (lacking < 0) * strictness / (LOW_SWING * length), lambda: [shifts[:, :, 2]])
        if not feet.any():
            return

        # Each foot's hold is shared among its parts that touch. They may turn about it more easily than slide.
        holds = np.minimum(self.nearness[1:], self.nearness[:-1])[:, feet]
        own = spheres.legs[feet] == np.arange(len(creature.legs))[:, None]
        shares = holds[:, None] * own
        shares /= np.maximum(shares.sum(2, keepdims=True), 1e-3)
        mixes = np.concatenate([shares / SLIP, holds[:, None] * np.eye(feet.sum()) / TWIST], axis=1)
        slips, jacobians = spheres.slips(now.poses, bottoms)[:, feet, :2], shifts[:, feet[near], :2]

        def mixed(values: Array) -> Array:
            flat = values.reshape(*values.shape[:2], -1)
            return np.reshape(mixes @ flat, mixes.shape[:2] + values.shape[2:])

        weight = strictness * creature.time_scale / (now.step * length)
        yield weighted(mixed(slips), weight, lambda: [-mixed(jacobians[:-1]), mixed(jacobians[1:])])


def _lifted(first: Linearisation, down: Array) -> Array:
    """(frames, spheres), 0 to 1: how far each is into a swing, counted from the nearest frame in which it is down."""
    apart = abs(first.frames[:, None] - first.frames)
    if first.motion.cycle:
        apart = np.minimum(apart, first.count - apart)
    nearest = np.stack([apart[:, own].min(1) if own.any() else np.zeros(len(apart)) for own in down.T], axis=1)
    return smoothstep(np.minimum(nearest * first.step / (0.4 * first.creature.time_scale), 1))
