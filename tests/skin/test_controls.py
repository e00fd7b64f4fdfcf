"""The Skin panel's settings and Flex, the colours, and the écorché."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from support.bake_takes import roaming_take
from support.skin_measures import added_keys, at_rest, main_bones, skin_points, skin_triangles, tensed
from support.skin_rigs import muscle_on, skin_of
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.meshes import vertices_of
from thew.addon.settings.skin import stored_looks
from thew.addon.settings.storage import stored_plan
from thew.addon.ui.fields.muscle import muscle_rows
from thew.addon.ui.preview.flesh import Flesh
from thew.addon.ui.preview.holding import put_back, take_hold
from thew.addon.ui.selection import choose_muscle
from thew.addon.ui.skin.refreshing import state


@pytest.fixture
def thighs(biped):
    """The armature with its shapes, and the two muscles that straighten its knees, the left one active."""
    armature, creature = biped
    names = [muscle_on(creature, f"shin.{side}", -1) for side in "LR"]
    bpy.ops.thew.add_muscle_shapes()
    choose_muscle(bpy.context, stored_plan(armature), names[0])
    return armature, *names


def lifts(armature, muscle):
    at_rest(armature)
    return np.linalg.norm(tensed(armature, muscle), axis=1)


def test_each_setting_changes_the_bulge_at_once_on_both_sides(thighs):
    armature, left, right = thighs
    skin, plain, heights = bpy.context.scene.thew.skin, lifts(armature, right), skin_points(armature)[:, 2]
    skin.muscle.amount = 2  # which gives it a shape of its own
    doubled = lifts(armature, right).max()
    skin.amount, skin.muscle.amount = 0.5, 3
    assert doubled > 1.5 * plain.max() and lifts(armature, right).max() == pytest.approx(0.75 * doubled, rel=0.05)
    skin.amount, skin.muscle.amount = 1, 1
    for setting in ("spread", "length"):
        setattr(skin.muscle, setting, 0.5)
        assert (lifts(armature, right) > plain.max() / 2).sum() < 0.75 * (plain > plain.max() / 2).sum()
        setattr(skin.muscle, setting, 1)
    bpy.context.scene.thew.live_mirror, skin.muscle.peak = False, 1
    moved, kept = (heights[lifts(armature, name).argmax()] - heights[plain.argmax()] for name in (left, right))
    assert moved < -0.04 and abs(kept) < 0.02
    skin.jiggle = 0
    assert len(added_keys(armature)) > 28 and not [block for block in added_keys(armature) if "jiggle" in block.name]


def test_a_mask_and_a_sculpt_made_on_one_side_serve_both(thighs):
    armature, left, right = thighs
    skin, mesh, points = bpy.context.scene.thew.skin, skin_of(armature), skin_points(armature)
    upper = (points[:, 2] > 0.7) & (main_bones(armature) == "thigh.L")
    mesh.vertex_groups.new(name="Upper").add(np.flatnonzero(upper).tolist(), 1, "REPLACE")
    skin.muscle.mask = "Upper"
    for name in (left, right):
        assert lifts(armature, name).max() > 0.003 and not lifts(armature, name)[points[:, 2] < 0.68].any()
    skin.muscle.mask = "Lower"
    assert 'vertex group "Lower"' in state.faults[0]
    skin.muscle.mask = ""
    sculpt = mesh.shape_key_add(name="Quad", from_mix=False)
    sculpt.value = 0
    for row in np.flatnonzero(upper):
        sculpt.data[row].co.x += 0.02
    skin.muscle.sculpt = "Quad"
    assert tensed(armature, left) == pytest.approx(np.outer(upper, (0.02, 0, 0)), abs=1e-5)
    image = tensed(armature, right)
    assert image[:, 0].min() == pytest.approx(-0.02, abs=1e-5) and (points[image.any(1), 0] < 0.01).all()
    assert not state.faults


def test_settings_follow_a_renamed_muscle(thighs):
    armature, left, _ = thighs
    bpy.context.scene.thew.skin.muscle.amount = 2
    rows = muscle_rows(bpy.context.window_manager, len(stored_plan(armature).muscles))
    rows[bpy.context.scene.thew.muscle_index].title = "Quad"
    assert stored_looks(armature).own("Quad").amount == 2 and left not in stored_looks(armature).muscles


def test_flex_shows_in_the_skin_and_is_not_saved(thighs, tmp_path):
    armature, left, _ = thighs
    bare = skin_points(armature)
    for amount in (1, 0, 0.5):
        bpy.context.scene.thew.flex = amount
        moves = np.linalg.norm(skin_points(armature) - bare, axis=1)
        assert (
            (moves.max() > 0.005 and main_bones(armature)[moves.argmax()] == "thigh.L") if amount else not moves.any()
        )
    bpy.context.scene.thew.skin.muscle.amount = 2
    assert np.linalg.norm(skin_points(armature) - bare, axis=1).max() > 1.5 * moves.max()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "flexed.blend"), copy=True)
    assert armature[f"muscle {left}"] == 0


def test_the_preview_moves_the_skin_as_a_bake_would_and_puts_it_back(thighs, biped):
    armature, take = thighs[0], roaming_take(biped[1], 1.5)
    columns = take.positions[::5, 0], take.rotations[::5], take.activations[::5]
    frames = [dict(zip(("root", "turns", "activations"), row, strict=True)) for row in zip(*columns, strict=True)]

    def values():
        bpy.context.view_layer.update()
        return np.array([block.value for block in added_keys(armature)])

    take_hold(armature)
    Flesh(take.creature).show(armature, frames, 30, 24)
    shown = values()
    put_back()
    assert not values().any()
    bake_take(armature, take, BakeOptions(muscles="skin", start_frame=0))
    bpy.context.scene.frame_set(30)
    assert shown.max() > 0.3 and shown == pytest.approx(values(), abs=0.02)


def test_the_colour_attribute_holds_activation_and_strain(thighs):
    armature, left, _ = thighs
    skin = skin_of(armature)
    bpy.context.scene.thew.skin.colours = "ATTRIBUTE"
    crest = lifts(armature, left).argmax()
    for name in (left, "rectus femoris.L"):  # one lies on the other
        armature[f"muscle {name}"], armature[f"muscle widening: {name}"] = 0.8, 0.85**-0.5 - 1
    armature.update_tag()
    colours = np.empty((len(skin.data.vertices), 4), np.float32)
    evaluated = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    evaluated.color_attributes["Muscle"].data.foreach_get("color", colours.ravel())
    assert colours[crest] == pytest.approx((0.8, 0.5, 0, 1), abs=0.1)
    assert not colours[main_bones(armature) == "thigh.R", :3].any()


def test_the_ecorche_fills_the_skin_and_stays_inside_it(biped):
    armature, creature = biped
    points, triangles = skin_points(armature), skin_triangles(armature)
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    bake_take(armature, roaming_take(creature, 0.2), BakeOptions(muscles="meshes"))
    depths = []
    for muscle in creature.muscles:
        for point in vertices_of(bpy.data.objects[muscle.name].data)[::3]:
            place, normal, _, _ = tree.find_nearest(point)
            depths.append(np.dot(np.array(place) - point, normal))
    assert np.mean(np.array(depths) > 0) > 0.99
    assert np.quantile(depths, 0.25) < 0.01 * creature.height
