import itertools
import math
from dataclasses import replace

import bpy
import gpu
import numpy as np
import pytest
from mathutils import Matrix

from support.ui_rigs import add_muscle, choose_body, creature_of, drag, handle, world
from thew.addon.anatomy.geometry import transformed
from thew.addon.ui.overlay import drawing
from thew.addon.ui.overlay.flex import flexed_frames, ghost_skin
from thew.addon.ui.overlay.frames import PoseFollower, pose_matrices
from thew.addon.ui.overlay.picture import Picture, Wanted
from thew.addon.ui.overlay.sketches import Balance
from thew.addon.ui.workbench import current_draft
from thew.solver.mechanics.bellies import Bellies


def bend(armature, bone, angle):
    armature.pose.bones[bone].rotation_mode = "XYZ"
    armature.pose.bones[bone].rotation_euler = (angle, 0, 0)
    bpy.context.view_layer.update()


def frames_of(armature):
    return PoseFollower(creature_of(armature), armature).frames(pose_matrices(armature))


def line_in_world(armature, muscle):
    creature = creature_of(armature)
    line = Bellies(creature).centre_lines(frames_of(armature))[:, muscle].T
    return transformed(PoseFollower(creature, armature).world_from_creature(armature), line)


def test_a_belly_ends_at_its_points_on_a_posed_scaled_rig_of_another_size(arms, settings):
    settings.creature.height = 3.0
    arms.scale = (2, 2, 2)
    bend(arms, "upper.L", 0.7)
    bend(arms, "fore.L", -1.0)
    line = line_in_world(arms, 0)
    assert line[0] == pytest.approx(handle(arms, "Origin").position[:], abs=1e-3)
    assert line[-1] == pytest.approx(handle(arms, "Insertion").position[:], abs=1e-3)


@pytest.mark.parametrize("origin", [("upper.L", (0.35, 0, 0.45)), ("chest", (0.1, 0, 0.45))])
def test_a_wrapped_muscle_curves_round_a_bent_joint_and_a_straight_one_cuts_through(arms, settings, origin):
    add_muscle(arms, "triceps", [origin, ("fore.L", (0.65, 0, 0.45))])
    bend(arms, "fore.L", 2.0)

    def least_distance_below_and_beyond_the_elbow():
        offsets = line_in_world(arms, 1) - world((0.5, 0, 0.5))
        return np.linalg.norm(offsets, axis=1).min(), (offsets @ (math.sin(1.0), 0, -math.cos(1.0))).max()

    distance, outside = least_distance_below_and_beyond_the_elbow()
    assert distance == pytest.approx(0.05, abs=0.004)
    assert outside > 0.04
    settings.muscle.wraps = False
    assert least_distance_below_and_beyond_the_elbow()[1] < 0


def test_cross_section_shows_strength_and_a_shortened_belly_bulges(arms, settings):
    settings.muscle.max_force = 200
    creature = creature_of(arms)
    strong = replace(creature, muscles=(replace(creature.muscles[0], max_force=800),))
    assert Bellies(strong).radii == pytest.approx(2 * Bellies(creature).radii)

    def girth():
        rings = Bellies(creature).surface(frames_of(arms))[0][:, 0]
        return np.linalg.norm(rings - rings.mean(0), axis=2).max()

    relaxed = girth()
    bend(arms, "fore.L", 1.2)
    assert girth() > 1.05 * relaxed


def test_flex_lifts_a_ghost_of_the_limb_beyond_the_joint_only(arms):
    choose_body(arms, "fore.L")
    drag(arms, "Axis", world((0.5, 1.0, 0.5)))
    creature, still = creature_of(arms), frames_of(arms)
    flexed = flexed_frames(creature, "biceps.L", 1.0, still)
    turned = [
        body.name for body, a, b in zip(creature.bodies, still, flexed, strict=True) if not np.allclose(a, b, atol=1e-6)
    ]
    assert turned == ["fore.L"]
    forearm = creature.bodies[creature.body_index["fore.L"]]
    assert transformed(flexed[creature.body_index["fore.L"]], forearm.centre)[2] > forearm.centre[2] + 0.15
    rig = current_draft(arms).rig
    moving = np.isin(rig.bone_names, ["fore.L", "hand.L"])
    vertices, triangles = ghost_skin(rig, ("Skin",), np.tile(np.eye(4), (len(moving), 1, 1)), moving)
    assert (len(triangles), vertices[:, 0].min()) == (24, pytest.approx(1.2))


def test_balance_is_lost_when_the_creature_leans_off_its_feet(biped):
    balance = Balance(creature_of(biped))
    assert balance.assess(frames_of(biped))[2]
    bend(biped, creature_of(biped).bodies[0].name, 0.5)
    assert not balance.assess(frames_of(biped))[2]


def painted(armature, wanted, activations=None):
    """The overlay of `two_arms` from the front, drawn off screen: (rows, columns, RGBA), from 0 to 255."""
    picture = Picture(current_draft(armature), armature)
    screen = gpu.types.GPUOffScreen(128, 128)
    with screen.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        frame = gpu.state.active_framebuffer_get()
        frame.clear(color=(0, 0, 0, 0), depth=1.0)
        gpu.matrix.load_matrix(Matrix.Rotation(-math.pi / 2, 4, "X") @ Matrix.Translation(-world((0, 0, 0.3))))
        gpu.matrix.load_projection_matrix(Matrix.Diagonal((1, 1, -0.1, 1)))
        layers = picture.layers(pose_matrices(armature), wanted, activations)
        drawing.draw_layers(layers, Matrix(picture.follower.world_from_creature(armature)), in_front=True)
        pixels = np.array(frame.read_color(0, 0, 128, 128, 4, 0, "UBYTE").to_list(), int)
    assert picture.layers(pose_matrices(armature), wanted, activations) is layers
    screen.free()
    return pixels


def test_each_part_is_drawn_only_when_it_is_on_and_colour_shows_activation(arms, settings):
    if hasattr(gpu, "init"):
        gpu.init()
    else:  # a render is what opens a graphics context before Blender 5
        scene = bpy.context.scene
        bpy.ops.object.camera_add()
        scene.camera, bpy.context.view_layer.objects.active = bpy.context.object, arms
        scene.render.engine, scene.render.resolution_percentage = "BLENDER_WORKBENCH", 1
        bpy.ops.render.render()
    settings.muscle.max_force = 5000
    nothing = Wanted(muscles=False)
    assert not painted(arms, nothing).any()
    parts = [{name: True} for name in ("muscles", "colliders", "limits", "balance")]
    for part, coarse in itertools.product([*parts, {"muscle": "biceps.L", "flex": 1.0}], (False, True)):
        assert painted(arms, nothing._replace(**part, coarse=coarse)).any(), part
    at_belly = round(64 * (1 + 0.245)), round(64 * (1 + 0.46))
    relaxed, tense = (painted(arms, Wanted(), np.array([effort]))[at_belly] for effort in (0.0, 1.0))
    assert relaxed[0] > 3 * relaxed[1] > 0
    assert tense[1] > 0.6 * tense[0] > 60
