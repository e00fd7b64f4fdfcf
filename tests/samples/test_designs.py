"""The samples as plain arrays and as creatures."""

import numpy as np
import pytest

from thew.addon.samples.catalogue import DESIGNS, sample_creature, sample_rig, sample_skin
from thew.addon.samples.shapes import Shape
from thew.addon.samples.skin import mesh_shapes, other_side
from thew.solver.body.check import check_creature

each_sample = pytest.mark.parametrize("name", DESIGNS)


def volumes(skin):
    return np.linalg.det(skin.vertices[skin.triangles]) / 6


def test_a_ball_gets_its_true_radius_and_volume():
    skin = mesh_shapes([Shape("ball", (0, 0, 1), (0, 0, 1), (0.3, 0.3))], spacing=0.03)
    assert np.linalg.norm(skin.vertices - (0, 0, 1), axis=1) == pytest.approx(0.3, abs=1e-4)
    assert volumes(skin).sum() == pytest.approx(4 / 3 * np.pi * 0.3**3, rel=0.01)


@each_sample
def test_the_skin_is_one_closed_surface_without_tunnels(name):
    skin = sample_skin(name)
    edges = [(a, b) for quad in skin.quads.tolist() for a, b in zip(quad, quad[1:] + quad[:1], strict=True)]
    assert sorted(edges) == sorted({(b, a) for a, b in edges})
    assert len(skin.vertices) - len(edges) // 2 + len(skin.quads) == 2

    start, end = np.transpose(edges)
    reached, count = np.arange(len(skin.vertices)) == 0, 0
    while reached.sum() > count:
        count = reached.sum()
        reached[end[reached[start]]] = True
    assert reached.all()


@each_sample
def test_skin_and_weights_are_exactly_symmetric(name):
    skin = sample_skin(name)
    index = {tuple(point): i for i, point in enumerate(skin.vertices.tolist())}
    twins = [index[-x, y, z] for x, y, z in skin.vertices.tolist()]
    for bone, weights in zip(skin.bones, skin.weights.T, strict=True):
        if not bone.endswith(".R"):
            assert abs(weights - skin.weights[twins, skin.bones.index(other_side(bone))]).max() < 1e-12


@each_sample
def test_weights_are_whole_and_blended(name):
    weights = sample_skin(name).weights
    assert weights.sum(1) == pytest.approx(1)
    assert np.count_nonzero(weights, axis=1).max() <= 4
    assert np.mean(weights.max(1) < 0.9) > 0.1


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster", "bird"])
def test_it_stands_on_flat_soles_with_its_mass_over_them(name):
    skin = sample_skin(name)
    soles = skin.vertices[skin.vertices[:, 2] <= 0]
    assert len(soles) > 50
    assert not soles[:, 2].any()
    centre = np.average(skin.vertices[skin.triangles].sum(1) / 4, axis=0, weights=volumes(skin))
    assert 0.3 < (centre[1] - soles[:, 1].min()) / np.ptp(soles[:, 1]) < 0.7


@pytest.mark.parametrize(("name", "bodies", "legs"), [("biped", 18, 2), ("quadruped", 18, 4), ("monster", 41, 6)])
def test_the_creature_is_sound(name, bodies, legs):
    creature = sample_creature(name)
    assert (len(creature.bodies), len(creature.legs)) == (bodies, legs)
    assert creature.mass == pytest.approx(1000 * volumes(sample_skin(name)).sum(), rel=0.05)
    assert not check_creature(creature, needs_legs=True)


def test_the_monster_is_the_size_that_the_benchmarks_state():
    creature = sample_creature("monster")
    assert (len(sample_rig("monster").bone_names), len(creature.bodies), len(creature.axes)) == (52, 41, 68)
