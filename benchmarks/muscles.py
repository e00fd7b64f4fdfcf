"""How much of each belly is inside the skin, in the stance and through an action, and a person's moment arms.

    python benchmarks/muscles.py RIG HEIGHT ACTION|FILE:ACTION

An action of the rig's own moves every bone as it is keyed. One from another file turns the like bodies.
"""

import sys
from pathlib import Path

import numpy as np

from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.layout import Layout
from thew.addon.rig.actions import find_action, read_poses
from thew.addon.rig.clips import clip_file, read_sketch
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig
from thew.cli.exiting import leave_process
from thew.solver.body.creature import Creature
from thew.solver.mechanics.posing import pose_bodies
from thew.solver.mechanics.transforms import body_moves

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.anatomy_measures import arms_over_published, shares_inside, skinned

FRAMES = 8


def places(creature: Creature) -> list[tuple[str, float, int]]:
    """Each body's role, side, and number among those that share both."""
    kinds = [(body.role, np.sign(round(body.centre[1] / creature.height, 2))) for body in creature.bodies]
    return [(*kind, kinds[:index].count(kind)) for index, kind in enumerate(kinds)]


def borrowed_turns(creature: Creature, path: Path, action: str) -> np.ndarray:
    armature = open_rig(path)
    rig = read_rig(armature)
    other = build_creature(rig, guess_plan(rig, creature.height))
    turns, theirs, matches = read_sketch(armature, other, action).turns, places(other), []
    for place, parent in zip(places(creature), creature.parents, strict=True):
        matches.append(theirs.index(place) if place in theirs else matches[parent])
    return turns[np.linspace(0, len(turns) - 1, FRAMES + 2).astype(int)[1:-1]][:, matches]


def main(path: str, height: float, action: str) -> None:
    armature = open_rig(path)
    rig = read_rig(armature)
    plan = guess_plan(rig, height)
    creature, layout = build_creature(rig, plan), Layout(rig, plan)
    mains = [rig.bone_index[body.name] for body in creature.bodies]
    if file := clip_file(action):
        bodies = body_moves(creature, pose_bodies(creature, np.zeros((FRAMES, 3)), borrowed_turns(creature, *file)))
        played = bodies[:, [mains.index(body) for body in layout.body_of]] @ layout.moves
    else:
        playable = find_action(armature, action)
        frames = np.linspace(*playable.action.frame_range, FRAMES, endpoint=False)
        played = layout.space @ read_poses(armature, playable, frames, rig.bone_names) @ np.linalg.inv(rig.rest)

    def inside(moves: np.ndarray) -> np.ndarray:
        from_stance = moves[mains] @ np.linalg.inv(layout.moves[mains])
        return shares_inside(creature, from_stance, *skinned(rig, plan.meshes, moves))

    for label, shares in ("stance", inside(layout.moves)), ("worst frame", np.min([*map(inside, played)], axis=0)):
        least = ", ".join(f"{creature.muscles[index].name} {shares[index]:.1%}" for index in np.argsort(shares)[:5])
        print(f"{label}: {(shares >= 0.95).sum()} of {len(shares)} bellies are 95% inside; least: {least}")
    if len(creature.legs) == 2:
        ratios = arms_over_published(creature)
        print(
            "moment arms over the published:", ", ".join(f"{n} ({j}) {ratio:.2f}" for (n, j), ratio in ratios.items())
        )


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), sys.argv[3])
    leave_process(0)
