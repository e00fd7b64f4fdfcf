"""The skin on an action that the artist keyed."""

import bpy
import numpy as np
import pytest

from support.bake_takes import make_take
from support.skin_measures import added_keys, flipped, played, skin_triangles, volume_change
from support.skin_rigs import muscle_on
from thew.addon.bake.actions import fcurves_of
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.opening import open_rig
from thew.cli.main import execute
from thew.solver.mechanics.posing import axis_directions, pose_creature
from thew.solver.mechanics.statics import holding_activations, muscle_torques
from thew.solver.motion.effort import needed_activations
from thew.solver.motion.sketch import Sketch


def squat(armature, creature):
    """An action that goes down in a second and up in the next, on flat feet."""
    bends = np.zeros(len(creature.axes))
    for name, angle in (("thigh", -1.0), ("shin", 1.5), ("foot", -0.5)):
        own = np.isin(creature.axis_bodies, [creature.body_index[f"{name}.{side}"] for side in "LR"])
        bends += angle * own * axis_directions(creature)[:, 1].round()
    foot = creature.body_index["foot.L"]

    def angles(t):
        return bends * np.sin(np.pi * t / 2) ** 2

    def root(t):
        return np.eye(3), (creature.pivots[foot] - pose_creature(creature, angles(t)).positions[foot]) * (1, 0, 1)

    return bpy.data.actions[bake_take(armature, make_take(creature, 2, angles, root), BakeOptions(name="Squat")).action]


def bone_keys(action):
    own = (each for each in fcurves_of(action) if "muscle" not in each.data_path)
    return {(each.data_path, each.array_index): [key.co[:] for key in each.keyframe_points] for each in own}


def test_a_squat_tenses_the_thighs_and_changes_no_bone(biped):
    armature, creature = biped
    action = squat(armature, creature)
    before, span = bone_keys(action), action.frame_range[:]
    for _ in range(2):
        bpy.ops.thew.key_muscles()
    assert bone_keys(action) == before and action.frame_range[:] == span
    efforts = []
    for frame in (1, 25):
        bpy.context.scene.frame_set(frame)
        efforts.append([armature[f"muscle {muscle_on(creature, 'shin.L', way)}"] for way in (-1, 1)])
    (standing, _), (down, opposing) = efforts
    assert down > standing + 0.1 and down > 3 * opposing
    assert max(block.value for block in added_keys(armature)) > 0.2


def test_a_still_pose_needs_the_torques_of_statics(biped):
    creature = biped[1]
    sketch = Sketch(
        "Still", 0.5, np.tile(creature.pivots, (13, 1, 1)), np.tile([1.0, 0, 0, 0], (13, len(creature.bodies), 1))
    )
    found, held = (
        each @ muscle_torques(creature)[0]
        for each in (list(needed_activations(creature, sketch))[6], holding_activations(creature))
    )
    assert abs(found - held).max() < 0.25 * abs(held).max()


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".fbx"])
def test_the_command_writes_the_action_with_its_skin(biped, tmp_path, suffix):
    squat(*biped)
    rig, out = tmp_path / "rig.blend", tmp_path / f"out{suffix}"
    bpy.ops.wm.save_as_mainfile(filepath=str(rig))
    assert execute(["skin", str(rig), "-o", str(out), "--action", "squat", "--shapes", "20"]) == 0
    armature, fullness = open_rig(out), []
    for frame in (1, 25):
        bpy.context.scene.frame_set(frame)
        fullness.append(sum(block.value for block in added_keys(armature) if "vasti" in block.name))
    assert 15 < len(added_keys(armature)) <= 20 and fullness[1] > fullness[0] + 0.1


def test_the_command_names_what_is_wrong(biped, tmp_path, capsys):
    squat(*biped)
    rig = tmp_path / "rig.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(rig))
    for name, options, message in (("a.glb", [], "give one --action"), ("a.blend", ["--action", "Squad"], '"Squat"')):
        assert execute(["skin", str(rig), "-o", str(tmp_path / name), *options]) == 1
        assert message in capsys.readouterr().err and not (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("name", "action"), [("gdquest_mannequiny.glb", "run_root.001"), ("more/m2m_horse.glb", "Run")]
)
def test_other_peoples_runs_keep_their_volume_and_flip_no_face(rigs, tmp_path, name, action):
    assert execute(["skin", str(rigs / name), "-o", str(tmp_path / "out.blend"), "--action", action]) == 0
    armature = open_rig(tmp_path / "out.blend")
    first, last = armature.animation_data.action.frame_range
    plain, skin = played(armature, np.arange(first, last))
    assert 0 < volume_change(plain, skin, skin_triangles(armature)) < 0.03
    assert not flipped(plain, skin, skin_triangles(armature)).any()
