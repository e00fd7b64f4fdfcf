"""Each finding of the check, and the statics behind it."""

from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from support.anatomy_rigs import BIPED, body, rig_of, set_up
from thew.solver.body import creature as description
from thew.solver.body.check import check_creature
from thew.solver.body.creature import Axis, Body, Collider, Creature, Joint, PathPoint
from thew.solver.body.creature_file import creature_from_text
from thew.solver.mechanics.statics import bounded_least_squares, stance_torques


@cache
def sound():
    return set_up(rig_of(BIPED))


def with_body(creature, name, **changes):
    return replace(creature, bodies=tuple(replace(b, **changes) if b.name == name else b for b in creature.bodies))


def with_muscles(change):
    return replace(sound(), muscles=tuple(changed for muscle in sound().muscles if (changed := change(muscle))))


def finding(creature, words, severity="error"):
    found = [each for each in check_creature(creature) if words in each.message]
    assert found, check_creature(creature)
    assert found[0].severity == severity
    assert (found[0].body or found[0].muscle) in found[0].message or "implausible" in words
    return found[0]


def test_an_axis_that_can_be_pulled_only_one_way():
    found = finding(with_muscles(lambda m: m.name != "tibialis anterior.L" and m), "only one way")
    assert (found.body, found.muscle) == ("foot.L", "soleus.L")


def test_an_axis_with_no_muscle():
    assert finding(with_muscles(lambda m: m.path[-1].body != "hand.R" and m), "no muscle").body == "hand.R"


def test_a_muscle_that_crosses_no_joint():
    idle = replace(sound().muscles[0], name="idle", path=(PathPoint("hips", (0, 0, 1)), PathPoint("hips", (0, 0, 1.1))))
    assert finding(replace(sound(), muscles=(*sound().muscles, idle)), "crosses no joint", "warning").muscle == "idle"


def test_a_joint_too_weak_for_the_stance():
    weak = with_muscles(lambda m: replace(m, max_force=m.max_force / 1000) if m.path[-1].body == "foot.L" else m)
    assert finding(weak, "too weak").muscle == "soleus.L"


def test_a_limp_leg():
    limp = with_body(sound(), "foot.L", joint=replace(body(sound(), "foot.L").joint, kind="passive"))
    assert finding(limp, "passive and too weak", "warning").body == "foot.L"


def test_a_centre_of_mass_outside_the_feet():
    finding(with_body(sound(), "head", mass=100.0, centre=(1.0, 0.0, 1.6)), "outside the feet")


def test_overlapping_colliders():
    fat = tuple(replace(each, radius=0.16) for each in body(sound(), "shin.L").colliders)
    finding(with_body(sound(), "shin.L", colliders=fat), '"shin.L" and "thigh.R" overlap', "warning")


def test_a_stance_that_counts_as_fallen():
    belly = (Collider((0, 0, 0.5), (0, 0, 0.5), 0.5),)
    assert finding(with_body(sound(), "hips", colliders=belly), "counts as fallen").body == "hips"


def test_a_foot_off_the_ground_and_nothing_to_stand_on():
    assert finding(with_body(sound(), "foot.R", colliders=()), "does not reach", "warning").body == "foot.R"
    finding(replace(sound(), bodies=tuple(replace(b, colliders=()) for b in sound().bodies)), "falls through")


def test_no_legs_matters_only_for_a_legged_task():
    legless = replace(sound(), legs=())
    assert check_creature(legless) == []
    assert "found no legs" in check_creature(legless, needs_legs=True)[0].message


def test_an_implausible_size_or_mass():
    finding(set_up(rig_of(BIPED), 79), "implausible size", "warning")
    finding(set_up(rig_of(BIPED), 7900), "implausible size")
    finding(with_body(sound(), "hips", mass=1e6), "implausible mass", "warning")


def test_stance_torques_of_a_post_with_a_level_arm():
    feet = tuple(Collider((x, y, 0.1), (x, y, 0.1), 0.1) for x in (-1, 1) for y in (-1, 1))
    hinge, inertia = Joint("passive", (Axis((0, 1, 0), (-1, 1)),)), (1, 1, 1, 0, 0, 0)
    base = Body("base", None, (0, 0, 1), 10, (0, 0, 1), inertia)
    arm = Body("arm", "base", (0, 0, 1), 2, (0.5, 0, 1), inertia, hinge)
    foot = Body("foot", "base", (0, 0, 0.2), 1, (0, 0, 0.1), inertia, hinge, feet)
    # The ankle holds the arm's moment too, from the other side of its joint.
    assert stance_torques(Creature("post", 1, (base, arm, foot))) == pytest.approx([-9.81, 9.81], rel=1e-3)


@pytest.mark.engine
@pytest.mark.parametrize("seed", range(5))
def test_bounded_least_squares_agrees_with_scipy(seed):
    from scipy.optimize import lsq_linear

    random = np.random.default_rng(seed)
    matrix, target = random.normal(size=(12, 30)), 5 * random.normal(size=12)
    wanted = lsq_linear(np.r_[matrix, 0.1 * np.eye(30)], np.r_[target, np.zeros(30)], (0, 1), method="bvls").x
    assert bounded_least_squares(matrix, target, ridge=0.01, most=1) == pytest.approx(wanted, abs=1e-5)


FORMAT_PAGE = Path(__file__).resolve().parents[2] / "docs" / "creature-format.md"


def test_the_documented_example_is_sound():
    assert check_creature(creature_from_text(FORMAT_PAGE.read_text("utf-8").split("```")[1].removeprefix("json"))) == []


def test_every_key_is_documented():
    kinds = [kind for kind in vars(description).values() if isinstance(kind, type) and is_dataclass(kind)]
    page = FORMAT_PAGE.read_text("utf-8")
    assert [field.name for kind in kinds for field in fields(kind) if f"`{field.name}`" not in page] == []
