from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.bake_rigs import creature_of, walker
from support.bake_takes import square, walking_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.steps import finish
from thew.addon.rig.fluids import read_fluid
from thew.addon.rig.solids import chosen_solids, read_solids
from thew.addon.ui.direct.scenery import sample_ground
from thew.solver.errors import ThewError
from thew.solver.mechanics import rotations
from thew.solver.solids import top_below

FROM_WORLD = np.array(Matrix.Scale(2, 4) @ Matrix.Rotation(1, 4, "Z") @ Matrix.Translation((1, 0, 0)))


def cube(name, **settings):
    bpy.ops.mesh.primitive_cube_add(size=1)
    obj = bpy.context.object
    for key, value in {"name": name, **settings}.items():
        setattr(obj, key, value)
    bpy.context.view_layer.update()
    return obj


def shown_at(obj, frame, from_world):
    bpy.context.scene.frame_set(frame)
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([(from_world @ (*(shown.matrix_world @ vertex.co), 1))[:3] for vertex in shown.data.vertices])


def test_a_solid_is_read_with_its_modifiers_its_mirroring_and_its_parents_animation():
    parent = bpy.data.objects.new("Carrier", None)
    bpy.context.scene.collection.objects.link(parent)
    steps = cube("Steps", location=(1, 2, 0), scale=(-1, 2, 0.5), parent=parent)
    steps.modifiers.new("Array", "ARRAY").count = 3
    for frame, turn in ((5, 0), (15, 4)):
        parent.rotation_euler = parent.location = (turn, 0, turn)
        for name in ("location", "rotation_euler"):
            parent.keyframe_insert(name, frame=frame)
    objects, frame = len(bpy.data.objects), bpy.context.scene.frame_current
    found = read_solids(chosen_solids(bpy.context.scene, names=["carrier"]), FROM_WORLD, range(3, 40), 24)
    assert (len(bpy.data.objects), bpy.context.scene.frame_current, found.notes) == (objects, frame, ())
    (solid,) = found.solids
    assert len(solid.triangles) == 36 and solid.times[-1] == 0.5
    for frame in (3, 9, 30):
        assert solid.vertices_at((frame - 3) / 24) == pytest.approx(shown_at(steps, frame, FROM_WORLD), abs=1e-4)


def test_instances_and_curves_are_solid_and_what_cannot_be_is_named():
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(block := cube("Block"))
    bpy.context.scene.collection.objects.unlink(block)
    bpy.ops.object.collection_instance_add(collection="Kit", location=(5, 0, 1))
    bpy.ops.curve.primitive_nurbs_path_add(location=(0, 5, 0))
    bpy.context.object.name, bpy.context.object.data.bevel_depth = "Pipe", 0.25
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.name = "Line"
    grower = cube("Grower", location=(9, 9, 0))
    for frame in (1, 5):
        grower.scale.x = frame
        grower.keyframe_insert("scale", frame=frame)
    names = ["Kit", "Pipe", "Line", "Grower"]
    found = read_solids(chosen_solids(bpy.context.scene, names=names), np.eye(4), range(1, 9), 24)
    assert top_below(found.solids, [(5, 0, 9), (0, 5, 9)]) == pytest.approx([1.5, 0.25], abs=1e-3)
    assert '"Line" has no faces' in found.notes[0] and '"Grower" changes its shape' in found.notes[1]
    with pytest.raises(ThewError, match="Pipe"):
        chosen_solids(bpy.context.scene, names=["Pype"])


def test_a_crate_chosen_as_the_ground_stands_on_the_floor():
    for place in ((2, 0, 0.5), (0, 0, 0.5)):
        field = finish(sample_ground(cube("Crate", location=place), np.eye(4), 1.0)).field
        assert field.height_at([place[0], -3, 9, 0], [0, 0, 0, 9]) == pytest.approx([1, 0, 0, 0], abs=1e-5)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_a_prop_is_baked_in_a_new_action_and_is_read_again_as_the_artist_left_it(addon, mode):
    armature, tree = walker()
    creature = creature_of(armature, tree)
    parent = cube("Shelf", location=(0, 1, 0), rotation_euler=(0, 0, 1))
    crate = cube("Crate", location=(2, 0, 1), scale=(1, -2, 0.5), parent=parent, rotation_mode=mode)
    crate.keyframe_insert("location", frame=1)
    own, crate.thew_solid.loose = crate.animation_data.action, True
    bpy.ops.thew.make_solid()
    from_world = np.linalg.inv(np.array(armature.matrix_world) @ square(creature.binding.armature_from_creature))

    def read():
        return read_solids(chosen_solids(bpy.context.scene, armature), from_world, range(1, 25), 24).solids

    (solid,), take = read(), walking_take(creature, 1)
    turns = rotations.product(rotations.from_vector(np.outer(take.time, (3, 5, 1))), solid.rotations[0])
    poses = np.c_[solid.positions[0] + np.outer(take.time, (1, 0, 2)), turns]
    for _ in range(2):
        report = bake_take(armature, replace(take, props={"Crate": poses, "Gone": poses}))
        for frame in (1, 13, 25):
            pose = poses[(frame - 1) * 5]
            wanted = pose[:3] + rotations.rotate(pose[3:], solid.vertices)
            assert shown_at(crate, frame, from_world) == pytest.approx(wanted, abs=1e-4)
        assert read() == (solid,) and solid.mass == 5
    assert crate.animation_data.action != own and own.users and any('"Gone"' in note for note in report.notes)


def test_water_and_a_keyed_wind_are_read_into_creature_space(addon):
    armature, scene = walker()[0], bpy.context.scene
    settings = armature.thew_direct
    assert read_fluid(armature, scene, FROM_WORLD, range(1, 12), 10) is None
    settings.water, settings.water_level = True, 1.5
    for frame, speed in ((1, 0), (11, 4)):
        settings.wind = (speed, 0, 0)
        armature.keyframe_insert("thew_direct.wind", frame=frame)
    read = read_fluid(armature, scene, FROM_WORLD, range(1, 12), 10).at(np.array([0, 1.0]))
    assert read["water_level"] == pytest.approx([3, 3])
    assert read["wind"] == pytest.approx(np.array([[0, 0, 0], [4 * np.cos(1), 4 * np.sin(1), 0]]), abs=1e-5)
