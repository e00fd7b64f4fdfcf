"""Ordinary scenes bake rightly to every format, as measured on the skin of the written file."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support import bake_cases as cases
from support.bake_rigs import creature_of, walker
from support.bake_scenes import animate
from support.bake_takes import roaming_take
from thew.addon.anatomy.measure import measure_skin
from thew.addon.bake import exporting
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.saving import bake_file
from thew.addon.rig.clips import read_sketch
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig

HEIGHT, SECONDS = 1.6, 0.5
SCENES = (
    cases.mirrored,
    cases.on_a_keyed_parent,
    cases.beside_its_skin_on_a_keyed_parent,
    cases.constrained_to_a_keyed_object,
    cases.with_a_keyed_constraint,
    cases.starting_late,
    cases.in_centimetres,
    cases.time_stretched,
    cases.root_at_half_scale,
    cases.outlined,
    cases.instanced,
    cases.rolled,
    cases.tails_moved,
)


class Walker:
    """A walker in the scene, a take of it, and where that puts its skin, in metres."""

    def __init__(self, change=None):
        self.armature, self.tree = walker()
        self.skin, bones = bpy.data.objects["Skin"], self.armature.data.bones
        if change is cases.mirrored:
            change(self.armature, self.skin)
        self.take = self._in_metres = roaming_take(creature_of(self.armature, self.tree), SECONDS)
        self._points = cases.rigid_points(self.armature)
        self._jaw = np.linalg.inv(bones["head"].matrix_local) @ bones["jaw"].matrix_local
        if change not in (None, cases.mirrored):
            change(self.armature, self.skin)
        if change is cases.in_centimetres:
            binding, larger = creature_of(self.armature, self.tree).binding, self.take.creature.binding
            space = tuple(map(tuple, 100 * np.array(larger.armature_from_creature)))
            creature = replace(self.take.creature, binding=replace(binding, armature_from_creature=space))
            self.take = replace(self.take, creature=creature)

    def bake(self, folder, name, **options):
        if not (folder / "rig.blend").exists():
            bpy.ops.wm.save_as_mainfile(filepath=str(folder / "rig.blend"))
        return bake_file(folder / "rig.blend", self.take, folder / name, BakeOptions(**options))

    def error_in(self, path=None):
        """In heights."""
        first = (open_rig(path) if path else self.armature).animation_data.action.frame_range[0]
        scene, errors = bpy.context.scene, []
        for seconds in (0, SECONDS / 2, SECONDS):
            scene.frame_set(round((first + 24 * seconds) * scene.render.frame_map_new / 100))
            expected = cases.expected_skin(self._in_metres, self._points, self._jaw, seconds)
            errors.append(cases.farthest_apart(expected, cases.shown_skin() * scene.unit_settings.scale_length))
        return max(errors) / HEIGHT


@pytest.mark.parametrize("scene", SCENES, ids=lambda each: each.__name__)
def test_the_skin_of_every_format_plays_the_take(tmp_path, scene):
    subject = Walker(scene)
    for name in ("out.blend", "out.glb", "out.fbx"):
        report = subject.bake(tmp_path, name)
        allowed = 0.01 if scene is cases.outlined else 0.001  # the outline itself stands off the skin
        assert subject.error_in(tmp_path / name) < allowed, name
        assert report.error < 0.001 and not report.warnings, name
        if name != "out.blend":  # the importer of .fbx adds a frame
            assert bpy.data.actions[0].frame_range[0] == pytest.approx(int(name == "out.fbx"), abs=1e-4)


def test_travel_on_the_object_cancels_a_parent_and_a_bake_in_place_rides_on_it():
    subject = Walker(cases.on_a_keyed_parent)
    assert bake_take(subject.armature, subject.take, BakeOptions(root_motion="object")).error < 0.001
    assert subject.error_in() < 0.001
    assert bake_take(subject.armature, subject.take, BakeOptions(root_motion="in-place")).error < 0.001
    bpy.context.scene.frame_set(13)
    root = subject.armature.matrix_world @ subject.armature.pose.bones["root"].head
    assert root[:] == pytest.approx((0.4, -1.3, 0), abs=1e-4)


def test_a_creature_with_no_record_of_its_rest_pose_survives_a_rolled_thigh():
    subject = Walker()
    binding = subject.take.creature.binding
    binding = replace(binding, bones=tuple(replace(bone, rest=None) for bone in binding.bones))
    bpy.ops.object.mode_set(mode="EDIT")
    subject.armature.data.edit_bones["thigh.L"].roll += 1.2
    bpy.ops.object.mode_set(mode="OBJECT")
    bake_take(subject.armature, replace(subject.take, creature=replace(subject.take.creature, binding=binding)))
    assert subject.error_in() < 0.001


@pytest.mark.parametrize("scene", [cases.outlined, cases.remeshed, cases.instanced], ids=lambda each: each.__name__)
def test_modifiers_after_the_armature_leave_the_mass_and_the_weights(scene):
    subject = Walker()
    plain = measure_skin(read_rig(subject.armature))
    scene(subject.armature, subject.skin)
    found = measure_skin(read_rig(subject.armature))
    assert found.meshes == ("Skin",) and not found.faults["inside out"] and not found.faults["unweighted"]
    masses = [np.bincount(each.inside.bones) * each.point_volume for each in (found, plain)]
    assert masses[0] == pytest.approx(masses[1], rel=0.1)


def test_the_clip_of_a_scaled_root_is_the_same_motion():
    subject = Walker(cases.root_at_half_scale)
    small = read_sketch(subject.armature, subject.take.creature, "Old")
    subject.armature.pose.bones["root"].scale = (1, 1, 1)
    assert small.positions == pytest.approx(
        read_sketch(subject.armature, subject.take.creature, "Old").positions, abs=1e-4
    )


def unweighted(armature, skin):
    skin.vertex_groups["foot.L"].remove(range(len(skin.data.vertices)))


def left_behind(armature, skin):
    armature.parent, skin.parent = cases.mover(), None


def mirrored_after(armature, skin):
    cases.mirrored(armature, skin).modifiers.move(0, 1)


@pytest.mark.parametrize(
    ("scene", "cause"), [(unweighted, "no weights"), (left_behind, "parent it"), (mirrored_after, "after the Armature")]
)
def test_skin_that_does_not_follow_exact_bones_is_an_error_with_a_cause(scene, cause):
    subject = Walker(scene)
    report = bake_take(subject.armature, subject.take)
    assert report.error > 0.05 and subject.error_in() > 0.05
    assert cause in report.warnings[0]


def test_the_error_is_that_of_the_written_file(tmp_path, monkeypatch):
    subject = Walker(cases.mirrored)
    monkeypatch.setattr(exporting, "apply_modifiers", lambda armature: [])
    assert subject.bake(tmp_path, "half.glb").error > 0.05


@pytest.mark.parametrize("name", ["out.glb", "out.fbx"])
def test_what_a_format_cannot_hold_is_named_and_counted(tmp_path, name):
    subject = Walker(cases.remeshed)
    subject.armature.data.bones["shin.L"].bbone_segments = 6
    subject.armature.data.bones["shin.L"].bbone_curveinx = 0.3
    subject.armature.pose.bones["shin.L"].bbone_curveoutz = 0.4
    subject.skin.data.vertices[16].co.z -= 0.2
    report = subject.bake(tmp_path, name, muscles="properties", tolerance=0.005)
    assert "bendy bones" in report.notes[-1] and 'the modifier "Blocks"' in report.notes[-1]
    assert report.error > 0.005
    assert "no muscles" in report.warnings[0] and "tolerance" in report.warnings[1]
    assert report.keys == subject.bake(tmp_path, name).keys


def test_only_a_glb_loses_the_fifth_bone_of_a_vertex(tmp_path):
    subject = Walker()
    for group in subject.skin.vertex_groups[:6]:
        group.add([0], 1, "REPLACE")
    glb, fbx = (subject.bake(tmp_path, name) for name in ("out.glb", "out.fbx"))
    assert "four bones" in glb.notes[-1] and glb.error > 0.001
    assert not fbx.notes and fbx.error < 0.001


@pytest.mark.parametrize("name", ["out.glb", "out.fbx"])
def test_keyed_shape_keys_and_fingers_keep_their_time_under_a_mirror(tmp_path, name):
    subject = Walker(cases.starting_late)
    legs = cases.mirrored(subject.armature, subject.skin)
    legs.shape_key_add(name="Basis")
    bulge = legs.shape_key_add(name="Bulge")
    bulge.data[0].co.y += 0.3
    for frame, bulge.value in ((1001, 0), (1013, 1)):
        bulge.keyframe_insert("value", frame=frame)
    animate(subject.armature, "Talk", {("jaw", "location"): {1001: (0, 0, 0), 1013: (0, 0.3, 0)}})
    skins = []
    for output in ("out.blend", name):
        assert subject.bake(tmp_path, output).error < 0.001
        first = open_rig(tmp_path / output).animation_data.action.frame_range[0]
        bpy.context.scene.frame_set(round(first) + 6)
        skins.append(cases.shown_skin())
    assert cases.farthest_apart(*skins) < 0.001


@pytest.mark.parametrize("scene", [cases.on_a_keyed_parent, cases.in_centimetres], ids=lambda each: each.__name__)
def test_an_fbx_has_one_unscaled_node_above_its_bones(tmp_path, scene):
    from io_scene_fbx import parse_fbx

    Walker(scene).bake(tmp_path, "out.fbx")
    (objects,) = (each for each in parse_fbx.parse(str(tmp_path / "out.fbx"))[0].elems if each.id == b"Objects")
    models = [each for each in objects.elems if each.id == b"Model"]
    assert [each.props[1].split(b"\0")[0] for each in models if each.props[2] == b"Null"] == [b"Armature"]
    settings = [setting.props for model in models for group in model.elems for setting in group.elems]
    scales = [each[-3:] for each in settings if each[0] == b"Lcl Scaling"]
    assert np.allclose([[1, 1, 1], *scales], 1, atol=1e-4)
