"""Correct the actions of a rig, and measure how well each result obeys the ground and gravity.

python benchmarks/clips.py RIG HEIGHT [ACTION ...]      default: every action that keys the rig
"""

import argparse
import time

import numpy as np

from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.clips import with_clips
from thew.addon.anatomy.measure import measure_skin
from thew.addon.rig.actions import usable_actions
from thew.addon.rig.clips import read_sketch
from thew.addon.rig.opening import find_armature
from thew.cli.commands.rig import rig_and_plan
from thew.cli.exiting import leave_process
from thew.solver.body.creature import EARTH_GRAVITY, Creature
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.motion.footing import ContactSpheres
from thew.solver.motion.motion import Motion

COLUMNS = "Action", "Kind", "Seconds", "Speed (m/s)", "Slip (mm/s)", "Depth (mm)", "Fall (g)", "CPU seconds"


def figures(creature: Creature) -> list[str]:
    (clip,), balls = creature.clips, ContactSpheres.of(creature)
    poses, step = Motion.of(clip).poses(creature), clip.seconds / (len(clip.angles) - 1)
    bottoms, centres = balls.bottoms(creature, poses), centres_of_mass(creature, poses)
    planted = np.reshape(clip.planted, (len(bottoms), -1)).astype(bool)
    lowest = balls.lowest_of_feet(creature, bottoms)[:-1, :, None]
    slips = np.linalg.norm(np.take_along_axis(balls.slips(poses, bottoms), lowest, 1)[..., :2], axis=2) / step
    slips = slips[planted[1:] & planted[:-1]]
    flying = ~planted.any(1) & (bottoms[:, balls.legs < 0, 2].min(1) > 0.02 * creature.length_scale)
    falls = -np.diff(centres[:, 2], 2)[flying[1:-1]] / step**2 / EARTH_GRAVITY
    return [
        clip.name,
        "cycle" if clip.cycle else "one-off",
        f"{clip.seconds:.2f}",
        f"{np.linalg.norm((centres[-1] - centres[0])[:2]) / clip.seconds:.2f}",
        f"{1000 * slips.mean():.0f}" if len(slips) else "",
        f"{1000 * max(0, -bottoms[..., 2].min()):.1f}",
        f"{falls.min():.2f} to {falls.max():.2f}" if len(falls) and creature.legs else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rig")
    parser.add_argument("height", type=float)
    parser.add_argument("actions", nargs="*")
    args = parser.parse_args()
    rig, plan = rig_and_plan(args.rig, args.height)
    armature, measure = find_armature(), measure_skin(rig, plan.meshes)
    creature = build_creature(rig, plan, measure)
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for action in args.actions or usable_actions(armature):
        start = time.process_time()
        result = with_clips(rig, plan, [read_sketch(armature, creature, action)], measure)
        spent = time.process_time() - start
        print(f"| {' | '.join(figures(result))} | {spent:.1f} |", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
