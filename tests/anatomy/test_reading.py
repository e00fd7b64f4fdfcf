"""Rigs in real Blender: what is read from them, and that they are left as they were."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.anatomy_rigs import BIPED, in_parts, rig_of, set_up, to_blender
from support.rig_states import animate, state
from support.rigify import rigify_file
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig
from thew.solver.body.check import check_creature
from thew.solver.errors import ThewError

RIG = rig_of(BIPED)
MASS = set_up(RIG).mass


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_a_posed_rig_is_measured_at_rest_and_left_as_it_was(mode):
    armature = to_blender(RIG)
    animate(armature)
    bpy.ops.object.mode_set(mode=mode)
    bpy.context.view_layer.update()
    before = state(armature)
    rig = read_rig(armature)
    assert state(armature) == before
    assert set_up(rig).mass == pytest.approx(MASS, rel=0.02)
    assert [rig.bone_names[reach.target] for reach in rig.ik_constraints] == ["foot.L"]
    shin = rig.bone_index["shin.L"]
    assert not np.allclose(rig.action_poses[0][-1, shin], rig.rest[shin], atol=0.1)


def test_unapplied_transforms_under_an_empty():
    armature, holder = to_blender(RIG), bpy.data.objects.new("Holder", None)
    bpy.context.collection.objects.link(holder)
    armature.parent, armature.scale = holder, (-100, 100, 100)
    holder.matrix_world = Matrix.Translation((5, 0, -3)) @ Matrix.Rotation(1.0, 4, "Z")
    creature = set_up(read_rig(armature), 1.8)
    assert (creature.mass, creature.notes) == (pytest.approx(MASS, rel=0.02), ())


def test_the_scenes_unit_scale_gives_the_default_height():
    bpy.context.scene.unit_settings.scale_length = 0.5
    assert set_up(read_rig(to_blender(RIG))).height == pytest.approx(0.9)


def test_bone_parented_parts_count_and_widgets_do_not():
    armature = to_blender(in_parts(RIG))
    bpy.ops.mesh.primitive_cube_add(size=3)
    widget = armature.pose.bones["head"].custom_shape = bpy.context.object
    widget.parent, widget.parent_type, widget.parent_bone = armature, "BONE", "head"
    animate(armature)
    assert set_up(read_rig(armature)).mass == pytest.approx(MASS, rel=0.02)


def test_modifiers_count_and_groups_with_no_bone_do_not():
    armature, skin = to_blender(RIG), bpy.data.objects["Skin"]
    skin.vertex_groups.new(name="mask").add(range(len(skin.data.vertices)), 1.0, "REPLACE")
    skin.modifiers.new("Subdivision", "SUBSURF").levels = 2
    skin.modifiers.move(1, 0)
    creature = set_up(read_rig(armature))
    assert len(creature.legs) == 2
    assert 0.25 * MASS < creature.mass < 0.6 * MASS


def test_a_skin_that_is_switched_off_in_the_viewport_still_counts():
    armature, skin = to_blender(RIG), bpy.data.objects["Skin"]
    armature.location.x, skin.hide_viewport = 3, True
    assert set_up(read_rig(armature)).mass == pytest.approx(MASS, rel=0.02)


def test_what_cannot_be_read_is_refused():
    armature = to_blender(RIG)
    with pytest.raises(ThewError, match="select an armature"):
        read_rig(bpy.data.objects["Skin"])
    armature.scale.z = 0
    with pytest.raises(ThewError, match="scaled to nothing"):
        read_rig(armature)
    assert armature.data.pose_position == "POSE"


@pytest.fixture
def shot(tmp_path):
    """A file with an override of a rig that is linked from another."""
    to_blender(RIG)
    character = bpy.data.collections.new("Character")
    for obj in bpy.data.objects:
        character.objects.link(obj)
    bpy.context.scene.collection.children.link(character)
    (tmp_path / "library").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library" / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library" / "rig.blend"), link=True) as (_, linked):
        linked.collections = ["Character"]
    linked.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    armature = next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
    armature.pose.bones["thigh.L"].rotation_quaternion.x = 0.7
    armature.pose.bones["thigh.L"].keyframe_insert("rotation_quaternion")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    return tmp_path / "shot.blend"


def test_a_linked_rig_with_an_override(shot):
    armature = open_rig(shot)
    assert armature.override_library
    creature = set_up(read_rig(armature))
    assert (creature.mass, len(creature.legs)) == (pytest.approx(MASS, rel=0.02), 2)


def test_a_library_that_moved_is_found_near_by_or_named(shot):
    moved = (shot.parent / "library" / "rig.blend").rename(shot.parent / "rig.blend")
    assert set_up(read_rig(open_rig(shot))).mass == pytest.approx(MASS, rel=0.02)
    moved.unlink()
    with pytest.raises(ThewError, match=r"library .*rig\.blend is missing"):
        open_rig(shot)


@pytest.mark.parametrize(("kind", "height", "legs", "mass"), [("human", 1.8, 2, 60), ("horse", 2.2, 4, 600)])
def test_generated_rigify(kind, height, legs, mass):
    rig = read_rig(open_rig(rigify_file(kind)))
    creature = set_up(rig, height)
    assert (len(creature.legs), creature.mass) == (legs, pytest.approx(mass, rel=0.25))
    assert check_creature(creature) == []
    assert sum(body.role != "girdle" for body in creature.bodies) <= 25
    keyed = {bone.name: bone.body for bone in creature.binding.bones}
    assert all(name.startswith("DEF-") for name in keyed)
    assert keyed["DEF-thigh.L.001"] == "DEF-thigh.L"
