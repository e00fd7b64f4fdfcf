"""A bird that is modelled with spread wings and an open beak, and that keys them otherwise."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.anatomy_kinds import BIRD
from support.anatomy_rigs import body, rig_of
from support.clip_bird import FOLD, FRAMES, keyed_bird
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.clips import with_clips
from thew.addon.anatomy.guess import guess_plan
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.actions import find_action, read_poses
from thew.addon.rig.clips import read_sketch
from thew.addon.rig.reading import read_rig
from thew.solver.body.adaptation import adapted_to
from thew.solver.body.creature_file import creature_from_text, creature_to_text
from thew.solver.mechanics import rotations
from thew.solver.motion.findings import check_clips
from thew.solver.motion.motion import Motion
from thew.solver.take import Take


def test_the_stance_has_the_wings_as_an_action_folds_them():
    rig = read_rig(keyed_bird(rig_of(BIRD)))
    folded, spread = (build_creature(each, guess_plan(each)) for each in (rig, replace(rig, action_poses=())))
    assert body(folded, "wingtip.L").centre[1] < 0.5 * body(spread, "wingtip.L").centre[1]
    assert body(folded, "wingtip.R").centre == pytest.approx(np.multiply(body(folded, "wingtip.L").centre, (1, -1, 1)))
    assert ("wings" in spread.least_sure, "wings" in folded.least_sure) == (True, False)


def test_wings_that_are_set_off_the_middle_fold_without_pulling_their_joints_apart():
    rig = rig_of(BIRD)
    rig.rest[[rig.bone_index[f"{name}.R"] for name in FOLD], 0, 3] += 0.015
    rig = read_rig(keyed_bird(rig))
    folded, spread = (build_creature(each, guess_plan(each)) for each in (rig, replace(rig, action_poses=())))
    assert abs(body(folded, "wingtip.R").centre[1]) < 0.5 * abs(body(spread, "wingtip.R").centre[1])
    for side in "LR":
        names = [f"{name}.{side}" for name in ("wing", "forewing", "wingtip")]
        pivots = [[body(each, name).pivot for name in names] for each in (folded, spread)]
        np.testing.assert_allclose(*np.linalg.norm(np.diff(pivots, axis=1), axis=2), atol=1e-4)


@pytest.mark.parametrize("stance", ["spread", "folded"])
def test_a_clip_reaches_the_pose_and_a_bake_plays_the_beak_and_the_feathers(stance):
    armature = keyed_bird(rig_of(BIRD))
    rig = read_rig(armature, actions=stance == "folded")
    plan = guess_plan(rig)
    creature = with_clips(rig, plan, [read_sketch(armature, build_creature(rig, plan), "Idle")])
    assert check_clips(creature) == []
    creature = adapted_to(creature_from_text(creature_to_text(creature)), ["Idle"])[0]
    assert "beak" not in creature.body_index

    time = np.linspace(0, 1, 101)
    poses = Motion.of(creature.clips[0]).at(time).poses(creature)
    idle = np.zeros((len(time), len(creature.muscles))), np.zeros((len(time), len(creature.bodies)))
    take = Take(creature, time, poses.positions, rotations.from_matrix(poses.rotations), *idle, clip="Idle")
    report = bake_take(armature, take, BakeOptions(name="Baked"))
    assert report.error < 0.005

    def turned(action, bone, against, frames):
        matrices = read_poses(armature, find_action(armature, action), frames, [against, bone])[..., :3, :3]
        return np.linalg.inv(matrices[:, 0]) @ matrices[:, 1]

    for bone, against, most in (("beak", "head", 0.03), ("feather.L", "forewing.L", 0.03), ("wingtip.R", "chest", 0.3)):
        second_lap = turned("Baked", bone, against, FRAMES + 12)
        misses = rotations.turns_between(turned("Idle", bone, against, FRAMES), second_lap)
        assert np.linalg.norm(misses, axis=1).max() < most, bone
    assert bpy.data.actions["Idle"].users
