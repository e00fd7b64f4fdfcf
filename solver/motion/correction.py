"""From a sketch to a clip: the least change that lets a body with weight and muscles perform it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..body.creature import Clip, Creature
from ..mechanics import rotations
from ..mechanics.joint_strength import JointStrength
from ..mechanics.posing import Array
from .changes import changes_made
from .findings import USABLE_SPEED, extremes
from .fitting import fit, joint_ranges
from .flights import ballistic
from .footing import grounded
from .optimiser import Optimiser, Pulse
from .sketch import Sketch
from .timing import rests_at_ends, tidied
from .track import Track

INSIDE_LIMITS = 0.02  # rad, so that a muscle never has to hold a joint against its stop
SLOWER = (1.15, 1.3, 1.5)
BEARABLE_STRAIN = 25.0  # training makes up for a joint or two that fall short for part of each stride


def asked_of_joints(creature: Creature, sketch: Sketch) -> Array:
    """(3, joint angles), as `Clip.asked`: what the sketch would do with joints that had no limits."""
    track = fit(creature, tidied(creature, sketch), joint_ranges(creature, np.inf))
    return extremes(track.angles, track.step)


def corrected(creature: Creature, sketch: Sketch, asked: Array | None = None, pulse: Pulse = lambda: None) -> Clip:
    """Takes about two seconds for each second of the sketch. `asked` saves working that out again."""
    asked = asked_of_joints(creature, sketch) if asked is None else asked
    sketch, planted = ballistic(creature, *grounded(creature, tidied(creature, sketch)))
    ranges, speeds = joint_ranges(creature, -INSIDE_LIMITS), USABLE_SPEED * JointStrength.of(creature).top_speeds
    keyed = fit(creature, sketch, ranges, speeds)
    if not sketch.cycle:
        starts, ends = rests_at_ends(creature, sketch)
        keyed = replace(keyed, rests=(starts and bool(planted[0].any()), ends and bool(planted[-1].any())))
    optimiser, track = _at_a_bearable_tempo(Optimiser(creature, keyed, planted, ranges, speeds), pulse)
    if track.step != keyed.step:
        seconds = sketch.seconds * track.step / keyed.step
        note = f"Slowed it from {sketch.seconds:.2f} s to {seconds:.2f} s, since the muscles cannot keep its beat."
        sketch = replace(sketch, seconds=seconds).noting(note)
    track = replace(track, angles=np.clip(track.angles, *joint_ranges(creature)))
    sketch = replace(sketch, notes=(*sketch.notes, *changes_made(optimiser, track)))
    return _as_clip(creature, sketch, track, planted, asked)


def _at_a_bearable_tempo(optimiser: Optimiser, pulse: Pulse) -> tuple[Optimiser, Track]:
    """Only a cycle is slowed, and only as long as that helps."""
    first, track = optimiser, optimiser.solve(pulse)
    for slowness in SLOWER if first.creature.legs and track.travel is not None else ():
        if (strain := optimiser.strain_of(track)) < BEARABLE_STRAIN:
            break
        slower = first.slowed(slowness)
        trial = slower.solve(pulse)
        if slower.strain_of(trial) > 0.75 * strain:
            break
        optimiser, track = slower, trial
    return optimiser, track


def _as_clip(creature: Creature, sketch: Sketch, track: Track, planted: Array, asked: Array) -> Clip:
    frames = np.arange(len(sketch.positions)) % len(track)
    root = track.root[frames] + (creature.bodies[0].pivot - track.root[0]) * (1, 1, 0)
    if track.travel is not None:
        root[-1] += track.travel

    def rows(values: Array, decimals: int) -> tuple[Any, ...]:
        return tuple(map(tuple, (np.round(values, decimals) + 0.0).tolist()))

    return Clip(
        name=sketch.name,
        seconds=round(sketch.seconds, 6),
        cycle=sketch.cycle,
        root_positions=rows(root, 6 - round(np.log10(creature.length_scale))),
        root_rotations=rows(rotations.continuous(track.turns[frames]), 6),
        angles=rows(track.angles[frames], 5),
        planted=tuple(map(tuple, planted.tolist())),
        notes=sketch.notes,
        asked=rows(asked.T, 3),
    )
