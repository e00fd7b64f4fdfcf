"""What the automatic muscles and colliders promise, on skins with blended weights."""

from functools import cache

import numpy as np
import pytest

from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.geometry import REFLECT, nearest
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.layout import Layout
from thew.addon.samples.catalogue import sample_rig
from thew.solver.mechanics.muscle_paths import fibre_stretch, muscle_geometry
from thew.solver.mechanics.statics import (
    driven_axes,
    ground_contacts,
    holding_activations,
    muscle_torques,
    stance_torques,
)

pytestmark = pytest.mark.parametrize("kind", ["biped", "quadruped"])


@cache
def made(kind, height=None):
    plan = guess_plan(sample_rig(kind), height)
    return build_creature(sample_rig(kind), plan), Layout(sample_rig(kind), plan)


def test_each_driven_axis_has_one_opposing_pair_that_turns_nothing_else(kind):
    creature, _ = made(kind)
    arms = muscle_geometry(creature)[1]
    main = abs(arms) == abs(arms).max(1, keepdims=True)
    assert abs(arms * ~main).max() < 0.01 * abs(arms[main]).min()
    for sign in (1, -1):
        assert (main * arms * sign > 0).sum(0).tolist() == driven_axes(creature).astype(int).tolist()


@pytest.mark.parametrize("height", [0.1, None, 12.0])
def test_standing_takes_at_most_a_fifth_at_any_size(kind, height):
    creature, _ = made(kind, height)
    activations, driven = holding_activations(creature), driven_axes(creature)
    active, passive = muscle_torques(creature)
    wanted = stance_torques(creature)
    assert 0.02 < activations.max() <= 0.205
    assert (activations @ active + passive)[driven] == pytest.approx(wanted[driven], abs=1e-3 * abs(wanted).max())


def test_fibres_can_pull_over_the_whole_range(kind):
    creature, _ = made(kind)
    for end in np.array([axis.range for _, axis in creature.axes]).T:
        assert 0.74 < fibre_stretch(creature, end).min() <= fibre_stretch(creature, end).max() < 1.26


def test_muscles_run_under_the_skin(kind):
    creature, layout = made(kind)
    flesh = np.concatenate([each.inside for each in layout.flesh.values()])
    points = np.array([point.position for muscle in creature.muscles for point in muscle.path])
    assert nearest(points, flesh)[1].max() < 1.5 * layout.point_volume ** (1 / 3)


def test_left_and_right_mirror(kind):
    creature, _ = made(kind)
    bodies, muscles = ({each.name: each for each in items} for items in (creature.bodies, creature.muscles))
    assert 2 * len(creature.mirror_bodies) == sum(body.role in ("leg", "arm") for body in creature.bodies)
    for left, right in ((bodies[a], bodies[b]) for a, b in creature.mirror_bodies):
        assert left.pivot[1] > 0
        assert (*left.pivot, left.mass) == (*(right.pivot * REFLECT), right.mass)
        assert left.centre == pytest.approx(right.centre * REFLECT, abs=2e-5)
        for one, other in zip(left.joint.axes, right.joint.axes, strict=True):
            assert one.direction == pytest.approx(other.direction * -REFLECT, abs=2e-5)
            assert (one.range, one.damping) == (other.range, other.damping)
    for left, right in ((muscles[a], muscles[b]) for a, b in creature.mirror_muscles):
        assert left.max_force == pytest.approx(right.max_force, rel=2e-3)
        for one, other in zip(left.path, right.path, strict=True):
            assert one.position == pytest.approx(other.position * REFLECT, abs=1e-4)


def test_soles_meet_the_ground_where_the_skin_does(kind):
    creature, layout = made(kind)
    bodies, points = ground_contacts(creature)
    assert {creature.bodies[body].name for body in bodies} == {name for leg in creature.legs for name in leg.foot}
    assert points[:, 2] == pytest.approx(0, abs=1e-9)
    for body in set(bodies):
        skin = layout.own_flesh[layout.rig.bone_index[creature.bodies[body].name]].skin
        assert skin[:, 2].min() == pytest.approx(0, abs=0.002 * creature.height)
        assert nearest(points[bodies == body], skin)[1].max() < 0.025 * creature.height
