"""The root and the joint angles in every frame, and how the body's parts move when they change.

A frame's *freedoms* are the root's shift (3), its turn about the world's axes (3), and the joint angles.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from ..mechanics import rotations
from ..mechanics.clip_poses import body_centres, body_inertias, placed
from ..mechanics.posing import Array, ancestry, pose_frames, unit

ROOT_FREEDOMS = 6


@dataclass(frozen=True)
class Track:
    """A cycle's closing frame is left out: it is the first again, moved by `travel`."""

    step: float  # s between frames
    root: Array  # (frames, 3)
    turns: Array  # (frames, 4)
    angles: Array  # (frames, joint angles)
    travel: Array | None = None  # None for a one-off
    rests: tuple[bool, bool] = (False, False)  # whether a one-off starts, and ends, at rest

    def __len__(self) -> int:
        return len(self.root)

    @cached_property
    def frames(self) -> Array:
        """The frames in the order that they play, running on a little: into the next cycle, or holding still."""
        own = np.arange(len(self))
        if self.travel is not None:
            return np.r_[own, 0, 1]
        return np.r_[own[: int(self.rests[0])], own, own[len(own) - self.rests[1] :]]

    def moved(self, changes: Array) -> "Track":
        """`changes` is (frames, freedoms)."""
        turns = unit(rotations.product(rotations.from_vector(changes[:, 3:6]), self.turns))
        return replace(self, root=self.root + changes[:, :3], turns=turns, angles=self.angles + changes[:, 6:])


class Movement:
    """A track as it plays. Every array has `track.frames` as its first dimension."""

    def __init__(self, creature: Creature, track: Track) -> None:
        self.creature, self.track, frames = creature, track, track.frames
        self.laps = np.zeros((len(frames), 3))  # how far earlier cycles have carried each frame
        if track.travel is not None:
            self.laps[len(track) :] = track.travel
        self.root, self.turns, self.angles = track.root[frames] + self.laps, track.turns[frames], track.angles[frames]
        self.poses = pose_frames(creature, self.root, self.turns, self.angles)
        self.masses = np.array([body.mass for body in creature.bodies])

        self.owners = np.r_[np.zeros(ROOT_FREEDOMS, int), [body for body, _ in creature.axes]].astype(int)
        self.carried = ancestry(creature)[:, self.owners].astype(float)  # (bodies, freedoms)
        still, world = np.zeros((len(frames), 3, 3)), np.broadcast_to(np.eye(3), (len(frames), 3, 3))
        spins = np.concatenate([still, world, self.poses.axes], axis=1)
        slides = np.cross(self.poses.positions[:, self.owners], spins)
        slides[:, :3] = world
        # (frames, 6, freedoms): for each, the velocity of the point at the origin, and the spin
        self.twists = np.concatenate([slides, spins], axis=2).swapaxes(1, 2)

    def place(self, bodies: ArrayLike, points: ArrayLike) -> Array:
        return placed(self.creature, self.poses, bodies, points)

    def shifts(self, bodies: Array, points: Array) -> Array:
        """(frames, points, 3, freedoms): how far these placed points move for a small change of each freedom."""
        slides, (x, y, z) = self.twists[:, None, :3], np.moveaxis(self.twists[:, None, 3:], 2, 0)
        px, py, pz = np.moveaxis(points[..., None], 2, 0)
        swings = np.stack([y * pz - z * py, z * px - x * pz, x * py - y * px], axis=2)
        return np.asarray((slides + swings) * self.carried[bodies][..., None, :])

    def spins(self, bodies: Array) -> Array:
        """(frames, bodies, 3, freedoms): how far these bodies turn for a small change of each freedom."""
        return np.asarray(self.twists[:, None, 3:] * self.carried[bodies][..., None, :])

    @cached_property
    def centres(self) -> Array:
        """(frames, bodies, 3): each body's centre of mass."""
        return body_centres(self.creature, self.poses)

    @cached_property
    def centre(self) -> Array:
        return np.asarray(np.average(self.centres, 1, self.masses))

    @cached_property
    def inertias(self) -> Array:
        return body_inertias(self.creature, self.poses)

    @cached_property
    def body_spins(self) -> Array:
        """(frames - 1, bodies, 3): rad / s, from each frame to the next."""
        turned = self.poses.rotations
        return rotations.turns_between(turned[:-1], turned[1:]) / self.track.step
