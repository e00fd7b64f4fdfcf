import bpy
import numpy as np
import pytest

from support.commands import succeed
from support.engine_sessions import add_quadruped, previewed, recorded, roots, settled
from thew.addon.engine.library import SHIPPED
from thew.solver.take import load_take

pytestmark = [pytest.mark.engine, pytest.mark.usefixtures("studio")]


def test_a_wall_stops_the_preview_and_a_loose_crate_is_pushed_along_and_baked(tmp_path):
    armature = add_quadruped(frames=96)
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0, -1.4, 0.3))
    crate = bpy.context.object
    bpy.context.view_layer.objects.active = armature
    free = roots(previewed())[-1, 0]
    bpy.ops.thew.make_solid()
    stopped = roots(settled())[:, 0].max()
    assert stopped < 1.1 < free - 0.5
    crate.location.y -= 0.3
    bpy.context.view_layer.update()
    assert roots(settled())[:, 0].max() > stopped + 0.15

    crate.thew_solid.loose, crate.thew_solid.mass, crate.thew_solid.friction = True, 0.5, 0.3
    seen = settled().client.frames[-1]["props"][0]
    take = recorded(tmp_path / "take.npz")
    assert take.props["Cube"][round(95 / 24 / take.time[1]), :3] == pytest.approx(seen[:3], abs=0.01) and seen[0] > 2
    succeed("play", SHIPPED / "quadruped.safetensors", "-o", tmp_path / "like.npz", "--like", tmp_path / "take.npz")
    assert np.array_equal(load_take(tmp_path / "like.npz").props["Cube"], take.props["Cube"])
    bpy.ops.thew.bake_take(filepath=str(tmp_path / "take.npz"))
    bpy.context.scene.frame_set(96)
    assert crate.matrix_world.translation.y < -2
