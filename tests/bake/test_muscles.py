import bpy
import numpy as np
import pytest

from support.bake_rigs import FACING_MINUS_Y, creature_of, walker
from support.bake_scenes import points_of
from support.bake_takes import roaming_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.muscles import property_name
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.meshes import bound_meshes
from thew.solver.mechanics.posing import quaternion_matrix


@pytest.mark.parametrize("tolerance", [0, 0.005])
def test_activations_are_keyed_properties(tolerance):
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    bake_take(armature, take, BakeOptions(muscles="properties", tolerance=tolerance))
    for frame in range(1, 50):
        bpy.context.scene.frame_set(frame)
        keyed = [armature[f"muscle {muscle.name}"] for muscle in take.creature.muscles]
        assert keyed == pytest.approx(take.activations[5 * (frame - 1)], abs=0.021 if tolerance else 1e-5)
    assert len(bpy.data.objects) == 2


def test_meshes_stay_attached_and_bulge_in_a_file_opened_without_scripts(tmp_path):
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    bpy.data.batch_remove(bound_meshes(armature))  # a skin would hold the bellies in
    for _ in range(2):
        bake_take(armature, take, BakeOptions(muscles="meshes"))
    assert len(bpy.data.objects) == 1 + len(take.creature.muscles)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "muscles.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "muscles.blend"), use_scripts=False)
    muscle = take.creature.muscles[0]
    mesh, girths, reds = bpy.data.objects[muscle.name], [], []
    for frame in (1, 13, 26):
        bpy.context.scene.frame_set(frame)
        rings = points_of(mesh).reshape(17, -1, 3)
        for ring, point in zip(rings[[0, -1]], muscle.path, strict=True):
            row, body = 5 * (frame - 1), take.creature.body_index[point.body]
            arm = quaternion_matrix(take.rotations[row, body]) @ np.subtract(
                point.position, take.creature.bodies[body].pivot
            )
            assert ring.mean(0) == pytest.approx(FACING_MINUS_Y[:3, :3] @ (take.positions[row, body] + arm), abs=1e-3)
        girths.append(np.linalg.norm(rings[8] - rings[8].mean(0), axis=1).mean())
        reds.append(mesh.color[0])
    assert girths[0] < girths[1] < girths[2] and girths[2] > 1.4 * girths[0]
    assert reds[0] < reds[1] < reds[2]


def test_long_names_fit_and_stay_apart():
    names = {property_name("é" * 40 + ending) for ending in "ab"}
    assert len(names) == 2 and all(len(name.encode()) <= 63 for name in names)
