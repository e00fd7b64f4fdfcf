import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.rigify import rigify_file
from thew.addon.bake.steps import finish
from thew.addon.rig.curves import curve_points
from thew.addon.ui.direct.scenery import sample_ground


def joined(*boxes):
    """A floor with boxes, each a centre and a size."""
    bpy.ops.mesh.primitive_plane_add(size=4)
    floor = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    for centre, size in boxes:
        bpy.ops.mesh.primitive_cube_add(size=1, location=centre, scale=size)
    bpy.ops.object.mode_set(mode="OBJECT")
    return floor


def test_a_mesh_is_sampled_where_it_stands_in_creature_space():
    floor = joined(((1, 0, 0), (1, 1, 1)))  # a rock, half sunk
    floor.location, floor.scale = (0, 0, 1), (1, 2, 0.5)
    ground = finish(sample_ground(floor, np.array(Matrix.Scale(2, 4)), 2.0))
    assert ground.field.height_at([2, 2, -2, 50], [0, 1.5, 0, 50]) == pytest.approx([2.5, 2.5, 2, 2], abs=1e-4)
    assert not ground.warnings


def test_a_bridge_is_an_overhang():
    ground = finish(sample_ground(joined(((0, 0, 1), (1, 3, 0.2))), np.eye(4), 1.0))
    assert "overhangs" in ground.warnings[0]


@pytest.mark.parametrize("add", ["primitive_bezier_circle_add", "primitive_nurbs_circle_add"])
def test_a_curve_becomes_its_own_line(add):
    getattr(bpy.ops.curve, add)(radius=2, location=(5, 0, 1))
    bpy.context.view_layer.update()
    points = curve_points(bpy.context.object, np.eye(4))
    radii = np.linalg.norm(points - (5, 0), axis=1)
    assert len(points) > 40 and np.ptp(radii) < 0.02 and 1.7 < radii[0] < 2.01
    assert points[0] == pytest.approx(points[-1], abs=1e-5)


def test_a_control_rig_is_posed_whole_and_put_back(addon):
    from support.engine_sessions import rig_state
    from thew.addon.ui.overlay.frames import pose_matrices
    from thew.addon.ui.preview.holding import put_back, take_hold
    from thew.addon.ui.preview.puppet import Puppet
    from thew.addon.ui.workbench import current_draft

    bpy.ops.wm.open_mainfile(filepath=str(rigify_file("basic_human")))
    armature = bpy.context.view_layer.objects.active = bpy.data.objects["rig"]
    bpy.ops.thew.auto_setup()
    draft, before = current_draft(armature), rig_state(armature)
    creature = draft.finished_creature
    puppet = Puppet(armature, creature, draft.body_of)
    take_hold(armature)

    def skin_at(offset):
        turns = np.tile([1.0, 0, 0, 0], (len(creature.bodies), 1))
        puppet.pose(armature, np.add(creature.bodies[0].pivot, offset), turns, np.eye(4))
        skin = bpy.data.objects["Skin"].evaluated_get(bpy.context.evaluated_depsgraph_get())
        return np.array([vertex.co for vertex in skin.data.vertices])

    standing = skin_at(0)
    for bone in creature.binding.bones:
        assert pose_matrices(armature)[armature.pose.bones.find(bone.name), :3] == pytest.approx(
            np.array(bone.stance), abs=1e-3
        )
    moved = skin_at((3, 0, 0)) - standing
    assert np.ptp(moved, axis=0).max() < 1e-3 and np.linalg.norm(moved[0]) > 2  # no part of the skin stays behind
    put_back()
    assert rig_state(armature) == before
