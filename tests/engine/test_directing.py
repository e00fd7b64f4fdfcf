from dataclasses import replace

import numpy as np
import pytest

from thew.addon.engine.edits import edits_since
from thew.addon.engine.library import SHIPPED, creature_of
from thew.addon.samples.catalogue import DESIGNS, sample_creature
from thew.solver.errors import ThewError
from thew.training.performing.shot import Shot, plain_cues, shot_from


@pytest.fixture(scope="module")
def hound():
    from thew.training.runs.policy import load_policy

    return load_policy(SHIPPED / "quadruped.safetensors")


@pytest.mark.engine
@pytest.mark.parametrize("speed", [np.nan, 1.5])
def test_the_quadruped_follows_an_s_curve_and_stops_on_its_mark(hound, speed):
    from support.engine_figures import s_curve

    figures = s_curve(hound, speed)
    assert not figures.fall
    assert figures.off_the_curve < 0.5 * figures.body_length
    assert figures.off_the_mark < 0.2 * figures.body_length
    assert figures.last_second < 0.01


@pytest.mark.engine
def test_a_leg_at_half_strength_limps_and_does_not_fall(hound):
    from support.engine_figures import limp

    sound = limp(hound, 0, 1.0)
    assert sound.load == pytest.approx(1, abs=0.1)
    for leg in (0, 3):
        lame = limp(hound, leg, 0.5)
        assert not lame.fall
        assert lame.bob > 2 * sound.bob


@pytest.mark.engine
def test_tensing_a_group_raises_its_activation_and_going_limp_drops_it(hound):
    from support.engine_figures import ahead
    from thew.training.performing.performer import perform
    from thew.training.performing.shot import muscle_groups

    shot = ahead(hound, 4)
    shot.cues["activation"][24:48, shot.groups.index("Head")] = 0.6
    shot.cues["limp"][48:] = 1
    take = perform(hound, shot).take
    head = take.activations[:, np.array(muscle_groups(hound.creature)) == "Head"].mean(1)
    calm, tense, slack = (np.interp(at, take.time, head) for at in (0.9, 1.9, 3.9))
    assert slack < 0.01 and tense > calm + 0.3
    assert take.positions[-1, 0, 2] < 0.6 * take.positions[0, 0, 2]


@pytest.mark.engine
@pytest.mark.parametrize("name", DESIGNS)
def test_each_sample_ships_with_a_small_policy_that_walks(name):
    from support.engine_figures import ahead
    from thew.training.performing.performer import perform
    from thew.training.runs.policy import load_policy

    path = SHIPPED / f"{name}.safetensors"
    policy = load_policy(path)
    performance = perform(policy, ahead(policy, 5))
    assert path.stat().st_size < 400_000 and not performance.fall
    assert performance.take.positions[-1, 0, 0] - performance.take.positions[0, 0, 0] > 2.5


@pytest.mark.parametrize("name", DESIGNS)
def test_a_fresh_sample_is_the_creature_that_its_policy_knows(name):
    assert edits_since(creature_of(SHIPPED / f"{name}.safetensors"), sample_creature(name)) == [], (
        "rebuild the policies with tools/train_samples.py"
    )


def test_edits_are_named():
    before = sample_creature("quadruped")
    heavier, weaker = (
        replace(before.bodies[3], mass=before.bodies[3].mass * 1.2),
        replace(before.muscles[0], max_force=1),
    )
    after = replace(
        before, bodies=(*before.bodies[:3], heavier, *before.bodies[4:]), muscles=(weaker, *before.muscles[1:-1])
    )
    assert edits_since(before, after) == [
        f'the mass of "{heavier.name}" changed',
        f'muscle removed: "{before.muscles[-1].name}"',
        f'the strength of "{weaker.name}" changed',
    ]
    assert "height went from" in edits_since(before, replace(before, height=2))[0]


@pytest.mark.parametrize(
    ("name", "value"), [("gravity", np.nan), ("path", 5), ("ground", 5), ("gait", 99), ("seed", -1), ("hills", 1e300)]
)
def test_damaged_directions_are_refused(name, value):
    shot = Shot(24, ("Trunk",), plain_cues(10, 1))
    assert shot_from(shot.arrays()).first_difference(shot) is None
    shot.cues[name][4] = value
    with pytest.raises(ThewError, match="damaged"):
        shot_from(shot.arrays())
