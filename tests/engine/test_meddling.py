"""Whatever is done to a scene during a preview, every rig is afterwards as it was."""

import json
import random

import bpy
import numpy as np
import pytest

from support.engine_sessions import add_quadruped
from thew.addon.ui import pulse, scans
from thew.addon.ui.preview.session import current_stage

pytestmark = pytest.mark.usefixtures("studio")
CHANNELS = "location", "rotation_quaternion", "rotation_euler", "scale"


def rigs():
    return [each for each in bpy.data.objects if each.type == "ARMATURE" and not each.library]


def state(rig):
    """By what no renaming changes: a bone's place, and a constraint's influence."""
    bones = {
        rig.data.bones[bone.name].tail_local[:]: (
            [getattr(bone, name)[:] for name in CHANNELS],
            {each.influence: (each.mute, each.space_subtarget == "") for each in bone.constraints},
        )
        for bone in rig.pose.bones
    }
    marks = [key for each in (rig, rig.data) for key in each.keys() if "preview" in key]  # noqa: SIM118
    return bones, rig.data.pose_position, marks


def animated_rig(chance):
    rig, influences = add_quadruped(12), iter(range(100))
    for bone in chance.sample(rig.pose.bones[:], 5):
        bone.location, bone.rotation_quaternion.x = (0, chance.random() / 10, 0), chance.random()
        for muted in chance.sample([False, False, True], 3):
            constraint = bone.constraints.new("LIMIT_SCALE")
            constraint.mute, constraint.influence = muted, next(influences) / 128
    constraint.mute, constraint.owner_space, constraint.space_object = False, "CUSTOM", rig
    constraint.space_subtarget = rig.pose.bones[0].name
    for frame in (1, 12):
        bone.location.x = frame / 100
        bone.keyframe_insert("location", frame=frame)
    rig.data.pose_position = chance.choice(["POSE", "REST"])
    bpy.context.scene.frame_set(7)
    return rig


class Meddler:
    def __init__(self, chance, path):
        self._chance, self._path, self._names = chance, str(path), (f"name {each}" for each in range(1000))

    def _rig(self):
        rig = self._chance.choice(
            [each for each in bpy.context.view_layer.objects if each.type == "ARMATURE"] or [None]
        )
        for each in bpy.context.view_layer.objects:
            each.select_set(each == rig)
        bpy.context.view_layer.objects.active = rig
        return rig

    def play(self):
        if not current_stage() and self._rig():
            bpy.ops.thew.preview(kind="RAGDOLL")
        if stage := current_stage():
            stage.scene.frame_set(self._chance.randint(1, 12))
            pose_as_the_engine_would(stage)

    def leave(self):
        if current_stage():
            bpy.ops.thew.leave_preview()

    def undo(self):
        if bpy.ops.ed.undo.poll():
            bpy.ops.ed.undo()

    def redo(self):
        if bpy.ops.ed.redo.poll():
            bpy.ops.ed.redo()

    def duplicate(self):
        if self._rig():
            bpy.ops.object.duplicate(linked=self._chance.random() < 0.5)

    def delete(self):
        if len(bpy.context.scene.objects) > 2 and self._rig():
            bpy.ops.object.delete()

    def rename(self):
        for rig in rigs():
            bone = self._chance.choice([each for each in rig.pose.bones if each.constraints])
            self._chance.choice([rig, bone, *bone.constraints]).name = next(self._names)

    def rename_all_constraints(self):
        for constraint in (each for rig in rigs() for bone in rig.pose.bones for each in bone.constraints):
            constraint.name = next(self._names)

    def swap_names(self):
        for rig in rigs():
            first, second = self._chance.sample(rig.data.bones[:], 2)
            names = first.name, second.name
            first.name, second.name, first.name = "spare", *names

    def reorder_constraints(self):
        for bone in (each for rig in rigs() for each in rig.pose.bones if each.constraints):
            bone.constraints.move(0, 1)

    def copy_scene(self):
        bpy.ops.scene.new(type=self._chance.choice(["FULL_COPY", "LINK_COPY"]))

    def switch_scene(self):
        bpy.context.window.scene = self._chance.choice(bpy.data.scenes[:])

    def save(self):
        bpy.ops.wm.save_as_mainfile(filepath=self._path)

    def reload(self):
        bpy.ops.wm.open_mainfile(filepath=self._path)


def pose_as_the_engine_would(stage):
    """At once, since starting the engine for each of these previews would take minutes in all."""
    turns = np.tile([0.8, 0.6, 0, 0], (len(stage.creature.bodies), 1))
    stage.client.frames = [{"root": np.ones(3), "turns": turns, "activations": np.zeros(len(stage.creature.muscles))}]
    stage.show()


@pytest.mark.parametrize("seed", range(12))
def test_random_actions(seed, tmp_path):
    chance = random.Random(seed)
    rig, meddler = animated_rig(chance), Meddler(chance, tmp_path / "shot.blend")
    before = state(rig)
    meddler.save()
    bpy.ops.ed.undo_push()
    meddler.play()
    assert state(rigs()[0]) != before
    done = chance.choices([name for name in vars(Meddler) if not name.startswith("_")] + ["undo", "play"], k=25)
    for name in done:
        getattr(meddler, name)()
        if name not in ("undo", "redo", "play", "leave", "save"):
            bpy.ops.ed.undo_push()
        if chance.random() < 0.5:
            pulse.beat()

    for last_step in (meddler.leave, meddler.undo, meddler.reload):
        last_step()
        for scene in bpy.data.scenes:
            bpy.context.window.scene = scene  # keys are applied only in a scene that is shown
            bpy.context.view_layer.update()
            assert (scene.frame_current, [key for key in scene.keys() if "preview" in key]) == (7, []), done  # noqa: SIM118
        for rig in rigs():
            assert state(rig) == before, (done, last_step.__name__)


def test_a_copy_is_itself_again_while_the_preview_goes_on(tmp_path):
    rig = animated_rig(random.Random(0))
    before, meddler = state(rig), Meddler(random.Random(0), tmp_path)
    meddler.play()
    bpy.ops.object.duplicate()
    pulse.beat()
    assert state(bpy.context.object) == before != state(rig) and current_stage()


def test_an_overridden_rig_is_put_back_through_undo_and_saving(tmp_path):
    rig = animated_rig(random.Random(0))
    before, meddler = state(rig), Meddler(random.Random(0), tmp_path / "shot.blend")
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {rig, *rig.children})
    bpy.data.batch_remove(bpy.data.objects)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (source, linked):
        linked.objects = source.objects
    for each in linked.objects:
        bpy.context.collection.objects.link(each.override_create(remap_local_usages=True))
    for steps in ((meddler.undo, meddler.redo, meddler.leave), (meddler.save, meddler.reload)):
        for step in (bpy.ops.ed.undo_push, meddler.play, bpy.ops.ed.undo_push, *steps):
            step()
        assert state(rigs()[0]) == before


def test_constraints_that_are_copied_to_another_rig_are_live_there():
    other, rig = add_quadruped(12), add_quadruped(12)
    constraint = rig.pose.bones[0].constraints.new("LIMIT_SCALE")
    bpy.ops.thew.preview(kind="RAGDOLL")
    copy = other.pose.bones[1].constraints.copy(constraint)
    assert copy.mute
    bpy.ops.thew.leave_preview()
    assert not copy.mute


def test_a_rig_is_read_with_its_constraints_live():
    rig = add_quadruped(12)
    reach = rig.pose.bones["shin.L"].constraints.new("IK")
    reach.target, reach.subtarget, reach.chain_count = rig, "hind_paw.R", 2
    Meddler(random.Random(0), "").play()
    shown = state(rig)
    assert len(scans.read(rig).rig.ik_constraints) == 1 and state(rig) == shown


def test_bones_that_are_edited_meanwhile_get_their_own_pose_back():
    rig = animated_rig(random.Random(0))
    before = state(rig)
    Meddler(random.Random(0), "").play()
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    del before[0][bones["head"].tail[:]]
    bones.remove(bones["head"])
    for bone in bones[:]:
        bone.name += " renamed"
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.thew.wait()
    assert state(rig) == before and not current_stage()


def test_a_changed_rotation_mode_keeps_the_pose(tmp_path):
    bone = add_quadruped(12).pose.bones["shin.L"]
    bone.rotation_quaternion = 0.6, 0, 0.8, 0
    Meddler(random.Random(0), tmp_path).play()
    bone.rotation_mode = "ZXY"
    bpy.ops.thew.leave_preview()
    assert bone.rotation_mode == "ZXY" and bone.matrix_basis.to_quaternion()[:] == pytest.approx(
        (0.6, 0, 0.8, 0), abs=1e-5
    )


def test_an_automatic_save_of_the_first_release_is_put_right(tmp_path):
    rig = animated_rig(random.Random(0))
    rig.data.pose_position = "REST"
    before, bones = state(rig), rig.pose.bones
    live = [(bone, each) for bone in bones for each in bone.constraints if not each.mute]
    channels = {name: [getattr(bone, name)[:] for bone in bones] for name in (*CHANNELS, "rotation_axis_angle")}
    note = {"version": 1, "bones": bones.keys(), "channels": channels, "position": "REST"}
    rig["thew_before_preview"] = json.dumps(note | {"constraints": [(bone.name, each.name) for bone, each in live]})
    rig.data.pose_position = "POSE"
    for bone, constraint in live:
        bone.scale.x, constraint.mute = 2, True
    bpy.data.libraries.write(str(tmp_path / "automatic.blend"), {bpy.context.scene})  # which calls no handler either
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "automatic.blend"))
    assert state(rigs()[0]) == before
