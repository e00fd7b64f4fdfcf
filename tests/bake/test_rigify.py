import bpy
import numpy as np
import pytest

from support.bake_scenes import animate, channels, keyed_bones, points_of, poses
from support.bake_takes import play_error
from support.bake_trials import foot_response, set_up, tear
from support.rigify import rigify_file
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.opening import open_rig

FRAMES = range(1, 50, 6)


@pytest.fixture(scope="module")
def human():
    return set_up(rigify_file("human"), 1.8)


def test_a_rigify_human_is_baked_onto_its_own_controls(human):
    take, _, size, _ = human
    rig = open_rig(rigify_file("human"))
    keys = {("f_index.01.L", "rotation_quaternion"): {1: (1, 0, 0, 0), 49: (0.8, 0.6, 0, 0)}}
    old = animate(rig, "Old", keys | {("foot_ik.L", "location"): {1: (0, 0, 0), 49: (0, 0, 0.3)}})
    finger = ["DEF-hand.L", "DEF-f_index.02.L"]
    before, bent = poses(rig, FRAMES), poses(rig, FRAMES, finger)
    report = bake_take(rig, take)
    action = rig.animation_data.action

    assert report.fallbacks == () and play_error(rig, take, FRAMES) < 0.001
    assert all(rig.pose.bones[name].custom_shape for name in keyed_bones(action))
    assert {"root", "torso", "foot_ik.L", "thigh_fk.L", "thigh_ik_target.L"} <= keyed_bones(action, moving=True)
    assert "shoulder.L" in keyed_bones(action, moving=True)
    assert not {"foot_spin_ik.L", "foot_heel_ik.L"} & keyed_bones(action, moving=True)
    baked = poses(rig, FRAMES, finger)
    assert np.allclose(*(np.linalg.inv(each[:, 0]) @ each[:, 1] for each in (baked, bent)), atol=1e-3)
    assert np.allclose(poses(rig, FRAMES, action=old), before, atol=1e-3)

    # With the switches thrown, only the tweaks that made up for IK's own idea of a knee are left over.
    poses(rig, [1], action=action)
    assert foot_response(rig, take, size) > 0.95
    for (path, _), fcurve in channels(action).items():
        if path.endswith('["IK_FK"]'):
            fcurve.keyframe_points[0].co.y = 1
        elif "tweak" in path and "spine" not in path:
            fcurve.mute = True
    for bone in rig.pose.bones:
        if "tweak" in bone.name and "spine" not in bone.name:
            bone.matrix_basis.identity()
    assert play_error(rig, take, FRAMES, girth=0) < 0.002


def test_onto_deform_bones_the_face_the_fingers_and_the_bendy_bones_come_along(human):
    take, _, size, _ = human
    skins = []
    for onto in ("controls", "deform"):
        rig = open_rig(rigify_file("human"))
        bake_take(rig, take, BakeOptions(onto=onto, begin=1.7))
        bpy.context.scene.frame_set(5)
        skins.append(points_of(bpy.data.objects["Skin"]))
    # A bone with no constraint, such as a shoulder, is carried to its place by the controls and needs no key.
    bound = {bone.name for bone in take.creature.binding.bones if rig.pose.bones[bone.name].constraints}
    assert len(bound) > 20 and bound <= keyed_bones(rig.animation_data.action)
    assert np.linalg.norm(skins[0] - skins[1], axis=1).max() < 0.003 * size
    assert tear(rig, [1, 8]) < 0.05 * size
