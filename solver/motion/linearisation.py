"""A motion as the optimiser sees it: its poses, and their Jacobians, in the order that the frames play."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..body.creature import Creature
from ..mechanics import rotations
from ..mechanics.clip_poses import body_centres, body_inertias
from ..mechanics.jacobian import ROOT_DOFS, Jacobian
from ..mechanics.posing import Array, pose_frames, unit
from .motion import Motion


class Linearisation(Jacobian):
    """Every array has a row for each of `frames`. These run on a little, so that the ends have accelerations too:
    into the next cycle, or holding still where `rests` says that a one-off move starts, or ends, at rest.
    """

    def __init__(self, creature: Creature, motion: Motion, rests: tuple[bool, bool] = (False, False)) -> None:
        self.creature, self.motion, self.rests, self.step = creature, motion, rests, motion.step
        self.count = len(motion.angles) - motion.cycle  # of frames that can be changed; a cycle's last is its first
        own = np.arange(self.count)
        self.frames = np.r_[own, 0, 1] if motion.cycle else np.r_[own[: int(rests[0])], own, own[len(own) - rests[1] :]]
        self.laps = np.outer(motion.cycle & (np.arange(len(self.frames)) >= self.count), motion.travel)
        self.root, self.turns = motion.root_positions[self.frames] + self.laps, motion.root_rotations[self.frames]
        self.angles = motion.angles[self.frames]
        self.poses = pose_frames(creature, self.root, self.turns, self.angles)
        self.bodies = np.arange(len(creature.bodies))
        super().__init__(creature, self.poses)

    def moved(self, changes: Array) -> "Linearisation":
        """`changes` is (count, dofs)."""
        was = self.motion
        shifts, turns, bends = np.hsplit(changes[np.arange(len(was.angles)) % self.count], [3, ROOT_DOFS])
        turns = unit(rotations.product(rotations.from_vector(turns), was.root_rotations))
        return self.but(root_positions=was.root_positions + shifts, root_rotations=turns, angles=was.angles + bends)

    def but(self, **fields: Any) -> "Linearisation":
        """With these fields of the motion replaced."""
        return Linearisation(self.creature, replace(self.motion, **fields), self.rests)

    def selection(self, first: int = ROOT_DOFS) -> Array:
        """The Jacobian of the degrees of freedom themselves, from `first` on; by default, of the joint angles."""
        rows = np.eye(len(self.owners))[first:]
        return np.broadcast_to(rows, (len(self.frames), *rows.shape))

    @cached_property
    def centres(self) -> Array:
        """(frames, bodies, 3): each body's centre of mass."""
        return body_centres(self.creature, self.poses)

    @cached_property
    def centre(self) -> Array:
        return np.asarray(np.average(self.centres, 1, self.creature.masses))

    @cached_property
    def inertias(self) -> Array:
        return body_inertias(self.creature, self.poses)
