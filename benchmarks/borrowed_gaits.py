"""A gait in the manner of a clip, beside an imitation of that clip; then on an S-curve, slower and faster, to a stop.

python benchmarks/borrowed_gaits.py RIG HEIGHT CLIP [--folder DIR]

The trainings resume. The takes stay in the folder: bake them, and look.
"""

import argparse
from pathlib import Path

import numpy as np
from skills import HERE, thew

from thew.solver.mechanics.posing import Array, pose_frames
from thew.solver.motion.motion import Motion
from thew.solver.take import Take, save_take
from thew.training.performing.performer import perform
from thew.training.performing.playback import play
from thew.training.performing.shot import FOLLOW, Shot, key_of, plain_cues
from thew.training.runs.policy import load_policy
from thew.training.tasks.task import Order

RATE, SETTLING = 30, 4.0  # frames a second; seconds


def bone_error(take: Take, motion: Motion) -> float:
    """The mean distance of the pivots from the clip's, both seen from the root, over how far the clip moves them.

    Each second is set against the clip at whichever phase fits it best, so both kinds of policy are measured alike.
    """
    times, phases = np.arange(0, 1, 1 / RATE), np.linspace(0, motion.seconds, 64, endpoint=False)

    def from_root(positions: Array) -> Array:
        return positions - positions[..., :1, :]

    def wanted(at: Array) -> Array:
        now = motion.at(at)
        return from_root(pose_frames(take.creature, now.root_positions, now.root_rotations, now.angles).positions)

    clips, whole = np.array([wanted(times + each) for each in phases]), wanted(phases)
    seconds = (
        from_root(take.positions[np.searchsorted(take.time, times + start)])
        for start in np.arange(SETTLING, take.time[-1] - 1)
    )
    errors = [np.linalg.norm(clips - each, axis=3).mean((1, 2)).min() for each in seconds]
    return float(np.mean(errors) / np.linalg.norm(whole - whole.mean(0), axis=2).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("rig", "height", "clip"):
        parser.add_argument(name)
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "borrowed-gaits")
    args = parser.parse_args()
    creature, styled, imitating = (args.folder / name for name in ("creature.json", "styled", "imitating"))
    if not creature.exists():
        thew("rig", args.rig, "--height", args.height, "-o", creature, "--clip", args.clip)
    thew("train", creature, "-o", styled, "--resume", "--threads", 1, "--task", "steer", "--style-from", args.clip)
    thew("train", creature, "-o", imitating, "--resume", "--threads", 1, "--task", "imitate")
    policy = load_policy(styled)
    motion, leg = Motion.of(policy.creature.clips[0]), policy.creature.length_scale
    speed = float(np.linalg.norm(motion.travel) / motion.seconds)
    takes = play(policy, 12, order=Order(speed)).take, play(load_policy(imitating), 12).take
    save_take(takes[0], args.folder / "styled.npz")
    print("Bone error: {:.0%} styled, {:.0%} imitating".format(*(bone_error(each, motion) for each in takes)))

    along = np.linspace(0, 1, 100)
    path = leg * np.c_[16 * along, 2 * np.sin(2 * np.pi * along) * np.sin(np.pi * along)]
    for times in (0.7, 1.4):
        cues = plain_cues(round(RATE * (20 * leg / (times * speed) + 8)), 0)
        cues["travel"], cues["path"], cues["speed"] = FOLLOW, key_of(path), times * speed
        done = perform(policy, Shot(RATE, (), cues, {key_of(path): path}))
        save_take(done.take, args.folder / f"curve-{times}.npz")
        places = np.average(done.take.positions[..., :2], 1, policy.creature.masses)
        strays = np.linalg.norm(places[:, None] - path, axis=2).min(1).max() / leg
        last = np.linalg.norm(places[-1] - places[np.searchsorted(done.take.time, done.take.time[-1] - 1)])
        short = np.linalg.norm(places[-1] - path[-1]) / leg
        print(
            f"At {times} times: fall {done.fall}; strays {strays:.2f} legs;",
            f"ends {short:.2f} from the mark at {last:.2f} m/s",
        )


if __name__ == "__main__":
    main()
