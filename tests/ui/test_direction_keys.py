"""Keys on directions play, and stay out of the artist's clips."""

import bpy
import pytest

from support.engine_sessions import add_quadruped
from thew.addon.bake.actions import fcurves_of
from thew.addon.bake.history import active_fcurves
from thew.addon.ui.direct.keys import keyed_holder
from thew.addon.ui.direct.shots import Keys


@pytest.fixture
def rig(addon):
    rig = add_quadruped()
    rig.pose.bones["shin.L"].keyframe_insert("location", frame=1)
    rig.thew_direct.groups.add().name = "Trunk"
    return rig


def key(holder, name, values, **options):
    for frame, value in values.items():
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame, **options)
        bpy.context.view_layer.update()


def planned(rig, holder, name, index=None):
    return Keys.of_directions(rig, bpy.context.scene, range(1, 12, 5)).of(holder, name, index).tolist()


def is_clean(action):
    return all(curve.data_path.startswith("pose.bones") for curve in fcurves_of(action))


def test_they_leave_the_clip_and_go_on_playing_under_any_other(rig, tmp_path):
    direct, scene = rig.thew_direct, bpy.context.scene
    key(direct, "speed", {1: 1, 11: 3})
    key(direct, "gait", {1: "WALK", 11: "RUN"})
    key(direct, "limp", {1: False, 11: True})
    key(direct, "shove", {1: (0, 0, 0), 11: (0, 4, 5)}, index=1)
    key(direct.groups[0], "strength", {1: 1, 11: 0.5})
    assert is_clean(rig.animation_data.action)

    rig.animation_data.action = None
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig, scene = bpy.data.objects["Quadruped"], bpy.context.scene
    direct = rig.thew_direct
    assert planned(rig, direct, "speed") == [1, 2, 3] and planned(rig, direct, "gait") == [1, 1, 2]
    assert planned(rig, direct, "shove", 1) == [0, 2, 4] and planned(rig, direct, "shove", 2) == [5, 5, 5]
    assert planned(rig, direct.groups[0], "strength") == [1, 0.75, 0.5]
    for frame, wanted in ((6, (2, "WALK", False, (0, 2, 5), 0.75)), (11, (3, "RUN", True, (0, 4, 5), 0.5))):
        scene.frame_set(frame)
        assert (direct.speed, direct.gait, direct.limp, direct.shove[:], direct.groups[0].strength) == wanted


def test_the_panels_field_adds_and_deletes_them(rig):
    direct, scene = rig.thew_direct, bpy.context.scene
    key(direct, "speed", {1: 1})
    field = keyed_holder(direct, "speed", 0, scene)
    key(field, "speed", {11: 5})
    assert planned(rig, direct, "speed") == [1, 3, 5] and keyed_holder(direct, "gap", 0, scene) == direct
    for frame in (1, 11):
        field.keyframe_delete("speed", frame=frame)
    assert keyed_holder(direct, "speed", 0, scene) == direct and is_clean(rig.animation_data.action)


def test_they_leave_an_action_once_it_becomes_a_clip_with_their_shape(addon):
    rig = add_quadruped()
    key(rig.thew_direct, "speed", {1: 1, 11: 3})
    (curve,) = active_fcurves(rig)
    curve.keyframe_points[0].interpolation = "CONSTANT"
    key(rig.pose.bones["shin.L"], "location", {1: (0, 0, 0)})
    assert is_clean(rig.animation_data.action) and planned(rig, rig.thew_direct, "speed") == [1, 1, 3]


def test_a_deleted_rig_is_not_kept_for_its_keys(rig, tmp_path):
    key(rig.thew_direct, "speed", {1: 1})
    bpy.data.objects.remove(rig.children[0])
    bpy.ops.object.delete()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not bpy.data.objects


def test_a_clip_that_was_saved_with_them_is_left_as_it_is(rig, tmp_path):
    for frame, rig.thew_direct.speed in ((1, 1), (11, 3)):
        rig.thew_direct.keyframe_insert("speed", frame=frame)
    bpy.data.libraries.write(str(tmp_path / "old.blend"), {bpy.context.scene})  # as Thew 0.1 saved: with no handler
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    rig = bpy.data.objects["Quadruped"]
    assert planned(rig, rig.thew_direct, "speed") == [1, 2, 3] and not is_clean(rig.animation_data.action)
