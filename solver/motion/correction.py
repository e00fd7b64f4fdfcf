"""Makes a clip from keyed poses, with the least change that lets a body with weight and muscles perform it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..body.creature import Clip, Creature, KeyedBone
from ..mechanics import rotations
from ..mechanics.interpolation import interpolated
from ..mechanics.joint_strength import JointStrength
from ..mechanics.posing import Array, unit
from .changes import changes_made
from .findings import USABLE_SPEED, extremes
from .fitting import fit, joint_ranges
from .flights import ballistic
from .footing import grounded
from .linearisation import Linearisation
from .motion import Motion
from .optimiser import OnTrial, Optimiser
from .sketch import Sketch
from .timing import rests_at_ends, tidied

INSIDE_LIMITS = 0.02  # rad, so that a muscle never has to hold a joint against its stop
HELD = 1e-3  # leg lengths, and half radians: a keyed bone that moves less holds one pose
MOST_KEYED_POSES = 12_000  # in a clip: a megabyte of its file
SLOWER = (1.15, 1.3, 1.5)
BEARABLE_STRAIN = 25.0  # training makes up for a joint or two that fall short for part of each stride


def asked_of_joints(creature: Creature, sketch: Sketch) -> Array:
    """(3, joint angles), as `Clip.asked`: what the sketch would do with joints that had no limits."""
    motion = fit(creature, tidied(creature, sketch), joint_ranges(creature, np.inf))
    return extremes(motion.angles[: len(motion.angles) - motion.cycle], motion.step)


def corrected(creature: Creature, sketch: Sketch, asked: Array | None = None, on_trial: OnTrial = lambda: None) -> Clip:
    """Takes about two seconds for each second of the sketch. `asked` saves working that out again."""
    asked = asked_of_joints(creature, sketch) if asked is None else asked
    sketch, planted = ballistic(creature, *grounded(creature, tidied(creature, sketch)))
    ranges, speeds = joint_ranges(creature, -INSIDE_LIMITS), USABLE_SPEED * JointStrength.of(creature).top_speeds
    starts, ends = (False, False) if sketch.cycle else rests_at_ends(creature, sketch)
    rests = starts and bool(planted[0].any()), ends and bool(planted[-1].any())
    keyed = Linearisation(creature, replace(fit(creature, sketch, ranges, speeds), planted=planted), rests)
    optimiser, best = _at_a_bearable_tempo(keyed, ranges, speeds, on_trial)
    if (seconds := best.motion.seconds) != sketch.seconds:
        sketch = sketch.noting(
            f"Slowed it from {sketch.seconds:.2f} s to {seconds:.2f} s, since the muscles cannot keep its beat."
        )
    best = best.but(angles=np.clip(best.motion.angles, *joint_ranges(creature)))
    return _clip(creature, sketch, best.motion, asked, changes_made(optimiser, best))


def afloat(creature: Creature, sketch: Sketch, asked: Array) -> Clip:
    """Of keys that swim or fly. They are kept as they are, since no ground bears them."""
    sketch, ranges = tidied(creature, sketch), joint_ranges(creature)
    motion = fit(creature, sketch, ranges)
    return _clip(creature, sketch, replace(motion, angles=motion.angles.clip(*ranges)), asked, ())


def _clip(creature: Creature, sketch: Sketch, motion: Motion, asked: Array, changes: Iterable[str]) -> Clip:
    root = motion.root_positions + (creature.pivots[0] - motion.root_positions[0]) * (1, 1, 0)
    return Clip(
        name=sketch.name,
        seconds=round(motion.seconds, 6),
        cycle=sketch.cycle,
        root_positions=_rounded(root, 6 - round(np.log10(creature.length_scale))),
        root_rotations=_rounded(rotations.continuous(motion.root_rotations), 6),
        angles=_rounded(motion.angles, 5),
        planted=tuple(map(tuple, motion.planted.tolist())),
        notes=(*sketch.notes, *changes),
        asked=_rounded(asked.T, 3),
        keyed_bones=keyed_bones(creature, sketch),
    )


def keyed_bones(creature: Creature, sketch: Sketch) -> tuple[KeyedBone, ...]:
    """On the clip's own timing. One that holds still gets one pose, and the rest share what a file has room for."""
    if sketch.sources is None:
        return ()
    sizes = np.r_[[creature.length_scale] * 3, [1] * 4]
    moving = [bone for bone, poses in sketch.keyed.items() if (np.ptp(poses, axis=0) > HELD * sizes).any()]
    count = int(np.clip(MOST_KEYED_POSES // max(len(moving), 1), 2, len(sketch.sources)))
    frames = interpolated(sketch.sources, np.linspace(0, len(sketch.sources) - 1, count))
    keyed = []
    for bone, read in sketch.keyed.items():
        poses = interpolated(read, frames) if bone in moving else read[:1].copy()
        poses[-1] = poses[0 if sketch.cycle else -1]
        poses[:, :3] = np.round(poses[:, :3], 5 - round(np.log10(creature.length_scale)))
        poses[:, 3:] = np.round(unit(poses[:, 3:]), 5)
        keyed.append(KeyedBone(bone, _rounded(poses, 12)))
    return tuple(keyed)


def _at_a_bearable_tempo(
    keyed: Linearisation, ranges: Array, speeds: Array, on_trial: OnTrial
) -> tuple[Optimiser, Linearisation]:
    """Only a cycle is slowed, and only as long as that helps."""
    optimiser = Optimiser(keyed, ranges, speeds)
    best = optimiser.solve(on_trial)
    for slowness in SLOWER if keyed.creature.legs and keyed.motion.cycle else ():
        if (strain := optimiser.strain_of(best)) < BEARABLE_STRAIN:
            break
        slower = Optimiser(keyed.but(seconds=keyed.motion.seconds * slowness), ranges, speeds)
        trial = slower.solve(on_trial)
        if slower.strain_of(trial) > 0.75 * strain:
            break
        optimiser, best = slower, trial
    return optimiser, best


def _rounded(values: Array, decimals: int) -> tuple[Any, ...]:
    return tuple(map(tuple, (np.round(values, decimals) + 0.0).tolist()))
