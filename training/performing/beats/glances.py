"""Where the eyes turn in a shot. They are not simulated. NumPy only, since Blender turns them."""

from collections.abc import Mapping, Sequence

import numpy as np

from ....solver.errors import ThewError
from ....solver.mechanics import rotations
from ....solver.mechanics.interpolation import smoothstep
from ....solver.mechanics.posing import Array, quaternion_matrix
from .script import Script

ASIDE, UP, DOWN = np.radians([35, 22, 30])  # the most that an eye turns in its head
SACCADE = 0.12  # seconds, in which it gets there. The head takes about five times as long
SPANS = "shot.spans"  # among a take's `replay`: the frames at which each beat begins and ends


def spans_from(replay: Mapping[str, Array]) -> list[list[int]]:
    spans = replay.get(SPANS, np.zeros((0, 2), int))
    if spans.dtype.kind != "i" or spans.shape[1:] != (2,):
        raise ThewError("its directions are damaged")
    return list(spans.tolist())


def eye_turns(
    script: Script, spans: Sequence[Sequence[int]], rate: float, frames: Array, head: Array, eyes: Array
) -> Array:
    """(frames, eyes, 3, 3): each one's turn on the head, in creature space.

    `frames` are the scene's, `head` (frames, 4, 4) carries it from the stance, and `eyes` are their places there.
    """
    bearings = np.zeros((len(frames), len(eyes), 2))
    for index, (beat, (first, last)) in enumerate(zip(script.beats, spans, strict=False)):
        if beat.look_at:
            since, after = (smoothstep(((frames - each) / rate / SACCADE).clip(0, 1)) for each in (first, last))
            places = script.places[beat.look_at]
            targets = places[np.clip(np.round(frames).astype(int) - script.first_frame, 0, len(places) - 1)]
            ahead, aside, up = np.moveaxis((targets - head[:, :3, 3])[:, None] @ head[:, :3, :3] - eyes, 2, 0)
            turn = np.arctan2(aside, np.maximum(ahead, 0) + 0.3 * np.maximum(-ahead, 0)).clip(-ASIDE, ASIDE)
            lift = np.arctan2(up, np.hypot(ahead, aside)).clip(-DOWN, UP)
            bearings += (since - after * (index < len(spans) - 1))[:, None, None] * np.stack([turn, lift], 2)
    turns, lifts = (
        rotations.from_vector(bearings[..., [row]] * axis) for row, axis in enumerate([(0, 0, 1), (0, -1, 0)])
    )
    return quaternion_matrix(rotations.product(turns, lifts))
