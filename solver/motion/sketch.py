"""An action as the artist keyed it: each body's pose over time, not yet fitted to the creature's joints."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..body.creature import BoundBone, Creature
from ..mechanics import rotations
from ..mechanics.interpolation import monotone_cubic
from ..mechanics.posing import Array, Pose, unit

RATE = 60.0  # frames a second, whatever the scene's rate
MOST_FRAMES = 900  # a longer motion gets fewer frames a second
FEWEST_FRAMES = 12
MOST_SECONDS = 30.0


@dataclass(frozen=True)
class Sketch:
    """Evenly spaced frames in creature space, from time zero to `seconds`. Its joints may slide and stretch."""

    name: str
    seconds: float
    positions: Array  # (frames, bodies, 3): the pivots
    turns: Array  # (frames, bodies, 4): quaternions from the stance, with no flips of sign in time
    key_seconds: float = 1 / 24  # one frame of the scene in which it was keyed
    marked_cyclic: bool = False
    cycle: bool = False  # as `Clip.cycle`
    notes: tuple[str, ...] = ()
    keyed: dict[BoundBone, Array] = field(default_factory=dict)  # as `KeyedBone.poses`, on the frames that were read
    sources: Array | None = None  # (frames,): which of those each frame shows, now that it may have been retimed

    @property
    def times(self) -> Array:
        return np.linspace(0, self.seconds, len(self.positions))

    @property
    def step(self) -> float:
        return self.seconds / (len(self.positions) - 1)

    @property
    def poses(self) -> Pose:
        return Pose.of(self.positions, self.turns)

    def noting(self, note: str) -> "Sketch":
        return replace(self, notes=(*self.notes, note))


def even_times(seconds: float) -> Array:
    return np.linspace(0, seconds, int(np.clip(round(seconds * RATE), FEWEST_FRAMES, MOST_FRAMES)) + 1)


def through(
    sketch: Sketch, times: Array, frames: Array | slice, at_rest: bool = False, positions: Array | None = None
) -> Sketch:
    """The sketch that passes smoothly through these of its frames at these rising times, which start at zero."""
    positions, turns = sketch.positions[frames] if positions is None else positions, sketch.turns[frames]
    if sketch.sources is not None:
        sketch = replace(
            sketch, sources=np.interp(even_times(times[-1]), times, np.maximum.accumulate(sketch.sources[frames]))
        )
    poses = np.concatenate([positions, rotations.continuous(turns)], axis=-1)
    poses = monotone_cubic(times, poses, even_times(times[-1]), at_rest)
    return replace(sketch, seconds=float(times[-1]), positions=poses[..., :3], turns=unit(poses[..., 3:]))


def landmarks(creature: Creature, sketch: Sketch) -> Array:
    """(frames, points, 3), in leg lengths: points that move whenever any body does."""
    arms = 0.15 * sketch.poses.rotations.swapaxes(2, 3)
    points = sketch.positions[:, :, None] / creature.length_scale + arms
    return points.reshape(len(points), -1, 3)
