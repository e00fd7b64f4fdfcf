"""What one muscle does to the skin, and what it leaves alone."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.skin_measures import (
    added_keys,
    at_rest,
    main_bones,
    only_keys,
    skin_points,
    skin_triangles,
    tensed,
    vertex_normals,
)
from support.skin_rigs import muscle_on, rows_of, sample, shaped, skin_of, sleeve
from thew.addon.anatomy.geometry import nearest
from thew.addon.settings.skin import store_looks
from thew.addon.settings.storage import store_plan, stored_plan
from thew.addon.skin.looks import Looks
from thew.solver.body.creature import PathPoint
from thew.solver.errors import ThewError


def sizes(moves):
    return np.linalg.norm(moves, axis=-1)


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
def test_a_leg_muscle_lifts_its_own_skin_and_not_the_opposite_limbs(name):
    armature, creature = sample(name)
    bare = skin_points(armature)
    shaped(armature, creature)
    at_rest(armature)
    assert np.array_equal(skin_points(armature), bare)
    assert 16 < len(added_keys(armature)) <= 32
    normals, bones = vertex_normals(bare, skin_triangles(armature)), main_bones(armature)
    for leg in creature.legs:
        for way in (1, -1):
            moves = tensed(armature, muscle_on(creature, leg.bodies[1], way))
            assert 0.003 < (moves * normals).sum(1).max() / creature.height < 0.02
            assert not moves[np.char.endswith(bones, ".R" if leg.name.endswith(".L") else ".L")].any()


def test_a_two_joint_muscle_that_the_artist_placed_bulges_where_it_lies(biped):
    armature, creature = biped
    knee, ankle = (creature.pivots[creature.body_index[name]] for name in ("shin.L", "foot.L"))
    path = (
        PathPoint("thigh.L", tuple(knee + np.array([0, 0.03, 0.03]))),
        PathPoint("foot.L", tuple(ankle + np.array([0, 0.02, 0]))),
    )
    creature = replace(creature, muscles=(replace(creature.muscles[0], name="own", path=path),), mirror_muscles=())
    shaped(armature, creature)
    at_rest(armature)
    moves = tensed(armature, "own")
    crest = sizes(moves).argmax()
    assert main_bones(armature)[crest] == "shin.L"
    assert moves[crest, 0] > 0.8 * sizes(moves).max()  # to the creature's left


def test_seams_stay_shut_and_clothes_move_with_the_skin(biped):
    import bmesh

    armature, creature = biped
    trousers, skin = sleeve(armature, "Trousers", 0.2, 0.8), skin_of(armature)
    mesh = bmesh.new()
    mesh.from_mesh(skin.data)
    bmesh.ops.split_edges(mesh, edges=list(mesh.edges)[::3])
    mesh.to_mesh(skin.data)
    shaped(armature, creature)
    at_rest(armature)
    points, moves = skin_points(armature), tensed(armature, muscle_on(creature, "shin.L", -1))
    under, over = rows_of(armature, skin), rows_of(armature, trousers)
    _, first, places = np.unique(points[under], axis=0, return_index=True, return_inverse=True)
    assert len(first) < 0.9 * len(places)
    assert moves[under] == pytest.approx(moves[under][first][places.ravel()], abs=1e-6)
    beneath = moves[under][nearest(points[over], points[under])[0]]
    assert sizes(moves[over] - beneath).max() < 0.25 * sizes(beneath).max()


@pytest.mark.parametrize(
    ("name", "bone", "holds"),
    [("Thing", "thigh.L", True), ("LegArmour", None, True), ("Long Hair", None, False)],
)
def test_armour_and_hair_are_left_alone_and_flesh_does_not_come_through_armour(biped, name, bone, holds):
    armature, creature = biped
    worn, muscle = sleeve(armature, name, 0.55, 0.8, bone), muscle_on(creature, "shin.L", -1)
    shaped(armature, creature)
    at_rest(armature)
    assert worn.data.shape_keys is None
    covered = abs(skin_points(armature)[:, 2] - 0.675) < 0.11
    assert (sizes(tensed(armature, muscle))[covered].max() < 0.001) == holds
    store_looks(armature, Looks(meshes={name: True}))
    shaped(armature, creature)
    assert sizes(tensed(armature, muscle))[rows_of(armature, worn)].max() > 0.005


def test_a_blended_shell_is_armour_where_the_skin_beneath_it_was_deleted(biped):
    import bmesh

    armature, creature = biped
    worn, skin, mesh = sleeve(armature, "Thing", 0.14, 0.44), skin_of(armature), bmesh.new()
    shaped(armature, creature)
    assert worn.data.shape_keys
    mesh.from_mesh(skin.data)
    bmesh.ops.delete(mesh, geom=[each for each in mesh.verts if 0.12 < each.co.z < 0.47 and each.co.x > 0])
    mesh.to_mesh(skin.data)
    shaped(armature, creature)
    assert worn.data.shape_keys is None


def test_a_body_with_the_mass_of_armour_does_not_bulge(biped):
    armature, creature = biped
    plan = stored_plan(armature)
    store_plan(armature, replace(plan, bones=plan.bones | {"thigh.L": replace(plan.bones["thigh.L"], density=2700)}))
    shaped(armature, creature)
    at_rest(armature)
    middle = abs(skin_points(armature)[:, 2] - 0.7) < 0.08
    left, right = (sizes(tensed(armature, muscle_on(creature, f"shin.{side}", -1)))[middle].max() for side in "LR")
    assert left < 0.1 * right


def test_a_tendon_stands_out_on_a_fine_mesh_only(biped):
    from thew.addon.skin import fields
    from thew.addon.skin.fleshing import musculature_of
    from thew.addon.skin.looks import Look
    from thew.addon.skin.reading import Meshes

    armature, creature = biped
    muscles = musculature_of(armature, creature)
    surface = Meshes(armature, muscles, Looks(), None).surface
    calf = [each.name for each in creature.muscles].index(muscle_on(creature, "foot.L", 1))
    moves = np.zeros((3, *surface.points.shape))
    for row, edge in enumerate((0.004, 0.03, 0.06)):
        edges = np.full(len(surface.points), edge * creature.height)
        field = fields.muscle_field(muscles, replace(surface, edges=edges), calf, Look())
        moves[row, field.rows] = field.moves
    ridge = sizes(moves[0] - moves[1])
    assert np.array_equal(moves[1], moves[2]) and ridge.max() > 0.001 * creature.height
    assert surface.points[ridge.argmax(), 2] < surface.points[sizes(moves[1]).argmax(), 2]  # towards the heel


@pytest.mark.parametrize("most", [1, 8, 200])
def test_the_budget_holds(biped, most):
    armature, creature = biped
    store_looks(armature, Looks(most_shapes=most))
    shaped(armature, creature)
    assert len(added_keys(armature)) <= most
    assert len(added_keys(armature)) >= min(most - 1, len(creature.muscles))


def test_rest_position_shows_the_bare_model_however_tense_it_is(biped):
    armature, creature = biped
    shaped(armature, creature)
    at_rest(armature)
    with only_keys(armature):
        bare = skin_points(armature)
    for muscle in creature.muscles:
        armature[f"muscle {muscle.name}"] = 1.0
    armature.update_tag()
    assert 0.003 < sizes(skin_points(armature) - bare).max() / creature.height < 0.02
    assert not (skin_points(armature) - bare)[bare[:, 2] < 0.004 * creature.height].any()  # the soles
    armature.data.pose_position = "REST"
    assert skin_points(armature) == pytest.approx(bare, abs=1e-6)


@pytest.mark.parametrize("fault", ["Mirror", "shares its mesh", "Relative"])
def test_a_mesh_that_cannot_take_shapes_is_named_with_the_reason(biped, fault):
    armature, creature = biped
    skin = skin_of(armature)
    if fault == "Mirror":
        skin.modifiers.new("Mirror", "MIRROR")
    elif fault == "Relative":
        skin.shape_key_add()
        skin.data.shape_keys.use_relative = False
    else:
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("Twin", skin.data))
    with pytest.raises(ThewError, match=f'"{skin.name}" cannot.*{fault}'):
        shaped(armature, creature)
    assert not added_keys(armature) and not [name for name in armature.keys() if name.startswith("muscle")]  # noqa: SIM118
