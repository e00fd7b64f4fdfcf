"""What the automatic muscles and colliders promise, on skins with blended weights."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from support.anatomy_rigs import body
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.geometry import REFLECT, nearest
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.layout import Layout
from thew.addon.anatomy.routing import guess_muscles
from thew.addon.samples.catalogue import sample_rig
from thew.solver.mechanics.bellies import Bellies
from thew.solver.mechanics.muscle_paths import fibre_stretch, muscle_geometry
from thew.solver.mechanics.statics import (
    driven_axes,
    ground_contacts,
    holding_activations,
    muscle_torques,
    stance_torques,
)

TWO_JOINT = ("hamstrings", "rectus femoris", "gastrocnemius", "biceps", "triceps")

pytestmark = pytest.mark.parametrize("kind", ["biped", "quadruped"])


@cache
def made(kind, height=None):
    plan = guess_plan(sample_rig(kind), height)
    return build_creature(sample_rig(kind), plan), Layout(sample_rig(kind), plan)


def plain(kind):
    """With the plain pairs that the first release made."""
    plan = guess_muscles(sample_rig(kind), replace(made(kind)[1].plan, muscles=(), named_muscles=False))
    return build_creature(sample_rig(kind), plan), plan


def test_each_driven_axis_has_one_opposing_pair_that_turns_nothing_else(kind):
    creature, _ = made(kind)
    spanning = np.array([muscle.name.split(".")[0] in TWO_JOINT for muscle in creature.muscles])
    arms = muscle_geometry(creature)[1]
    assert (arms[spanning] != 0).sum(1).tolist() == [2] * 2 * len(TWO_JOINT)
    arms = arms[~spanning]
    main = abs(arms) == abs(arms).max(1, keepdims=True)
    assert abs(arms * ~main).max() < 0.01 * abs(arms[main]).min()
    for sign in (1, -1):
        assert (main * arms * sign > 0).sum(0).tolist() == driven_axes(creature).astype(int).tolist()


def test_two_joint_muscles_take_a_share_of_each_joint_and_leave_it_as_strong(kind):
    named, pairs = (muscle_torques(each)[0] for each in (made(kind)[0], plain(kind)[0]))
    spanning = (named != 0).sum(1) > 1
    for way in (1, -1):
        whole = np.maximum(way * named, 0).sum(0)
        assert whole == pytest.approx(np.maximum(way * pairs, 0).sum(0), rel=0.01)
        assert 0.2 < (way * named[spanning] / np.maximum(whole, 1e-9)).max() < 0.26


def test_a_set_up_with_plain_pairs_keeps_them_when_it_is_guessed_again(kind):
    plan = plain(kind)[1]
    again = guess_plan(sample_rig(kind), keep=plan)
    assert [muscle.name for muscle in again.muscles] == [muscle.name for muscle in plan.muscles]
    assert not {muscle.name for muscle in plan.muscles} & {muscle.name for muscle in made(kind)[0].muscles}


def test_bellies_are_inside_the_skin_and_fill_a_fair_part_of_the_thigh(kind, blender):
    from support.anatomy_measures import arms_over_published, shares_inside, skinned

    creature, layout = made(kind)
    skin, stance = skinned(layout.rig, None, layout.moves), np.tile(np.eye(4), (len(creature.bodies), 1, 1))
    assert shares_inside(creature, stance, *skin).min() > 0.95
    swollen = (replace(muscle, girth=1.0, max_force=100 * muscle.max_force) for muscle in creature.muscles[-8:])
    unfitted = replace(creature, muscles=tuple(swollen))
    assert shares_inside(unfitted, stance, *skin).min() < 0.9
    vasti = [muscle.name for muscle in creature.muscles].index("vasti.L")
    assert 0.25 < Bellies(creature).radii[vasti] / body(creature, "thigh.L").colliders[0].radius < 0.7
    if kind == "biped":
        assert all(0.5 < ratio < 2 for ratio in arms_over_published(creature).values())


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
    assert 2 * len(creature.mirror_bodies) == sum(each.role in ("leg", "arm") for each in creature.bodies)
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
    assert {creature.bodies[each].name for each in bodies} == {name for leg in creature.legs for name in leg.foot}
    assert points[:, 2] == pytest.approx(0, abs=1e-9)
    for foot in set(bodies):
        skin = layout.own_flesh[layout.rig.bone_index[creature.bodies[foot].name]].skin
        assert skin[:, 2].min() == pytest.approx(0, abs=0.002 * creature.height)
        assert nearest(points[bodies == foot], skin)[1].max() < 0.025 * creature.height
