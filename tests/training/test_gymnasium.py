"""The Gymnasium environments, under Gymnasium's own checker and wrappers."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from support.made_policies import released
from thew.solver import ThewError, save_creature
from thew.training.tasks.catalogue import TASKS

gymnasium = pytest.importorskip("gymnasium")

ENV_ID = "thew.training.gymnasium_env:thew/Creature-v0"
BRIEF = replace(TASKS["walk"], episode_steps=30)


def make(count, task=BRIEF, name="quadruped", **options):
    return gymnasium.make_vec(ENV_ID, count, creature=released(name).creature, task=task, **options)


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker(tmp_path):
    from gymnasium.utils.env_checker import check_env

    save_creature(released("quadruped").creature, tmp_path / "creature.json")
    check_env(gymnasium.make(ENV_ID, creature=tmp_path / "creature.json", task="walk").unwrapped)


def test_a_batch_behaves_as_gymnasiums_own_vector_of_single_creatures():
    ours, theirs = make(1, name="biped"), make(1, name="biped", vectorization_mode="sync")
    assert np.array_equal(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    endings = 0
    for _ in range(25):  # until the first ending, and the fresh start that follows
        actions = np.ones(ours.action_space.shape, np.float32)
        mine, other = ours.step(actions), theirs.step(actions)
        assert all(np.array_equal(a, b) for a, b in zip(mine[1:4], other[1:4], strict=True))
        if endings:
            break
        assert np.array_equal(mine[0], other[0])
        if endings := mine[2].sum():
            assert mine[4]["ending"][0] == other[4]["ending"][0] != "time"
    assert endings


def test_a_trained_policy_walks_in_it_and_wrappers_count_its_episodes():
    policy, wrappers = released("quadruped"), gymnasium.wrappers.vector
    inner = make(20, replace(policy.task, episode_steps=30), purpose="test")
    envs = wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(inner))
    assert inner.sense_names == policy.sense_names
    (senses, _), actor, returns = envs.reset(seed=0), policy.actor(20), []
    for step in range(1, 62):
        senses, _, terminated, truncated, info = envs.step(actor.act(senses))
        assert senses in envs.observation_space
        assert not terminated.any()
        assert truncated.all() == truncated.any() == (step in (30, 61))
        if truncated.any():
            assert set(info["ending"]) == {"time"}
            assert (info["episode"]["l"] == 30).all()
            returns.append(info["episode"]["r"].mean())
    assert min(returns) > 0.5 * 30


def test_a_fall_shows_its_last_senses_and_disturbs_nobody_else():
    task = replace(TASKS["stand"], endings=("tipped",), shove=0.0, crouched_start=0.0)
    calm, upset = make(3, task), gymnasium.wrappers.vector.DictInfoToList(make(3, task))
    calm.reset(seed=1), upset.reset(seed=1)
    rest, up = np.zeros(calm.action_space.shape, np.float32), calm.sense_names.index("tilt/up z")
    wild = rest.copy()
    for step in range(200):
        wild[1] = np.random.default_rng(step // 8).choice([-4, 4], len(wild[1]))
        expected, (senses, _, terminated, _, info) = calm.step(rest)[0], upset.step(wild)
        if terminated.any():
            break
    assert terminated.tolist() == [False, True, False]
    assert info == [{}, {"ending": "tipped"}, {}]
    assert abs(senses[1, up] - expected[1, up]) > 0.45
    expected, (senses, rewards, terminated, _, _) = calm.step(rest)[0], upset.step(wild)
    assert (rewards[1], terminated[1]) == (0, False)
    assert senses[1, up] == pytest.approx(expected[1, up], abs=0.05)
    assert np.array_equal(senses[::2], expected[::2])
    assert np.array_equal(upset.step(wild)[0][::2], calm.step(rest)[0][::2])


def test_seeds_and_masks():
    envs = gymnasium.wrappers.vector.NormalizeObservation(make(2)).unwrapped
    first = envs.reset(seed=7)[0]
    assert not np.array_equal(envs.reset()[0], first)
    assert np.array_equal(envs.reset(seed=7)[0], first)
    stepped = envs.step(envs.action_space.sample())[0]
    masked = envs.reset(options={"reset_mask": np.array([True, False])})[0]
    assert [np.array_equal(a, b) for a, b in zip(masked, stepped, strict=True)] == [False, True]


def test_mistakes_are_named():
    envs = make(2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(envs.action_space.sample())
    envs.reset()
    with pytest.raises(ThewError, match=r"shape \(2, \d+\), not \(3,\)"):
        envs.step(np.zeros(3))
    with pytest.raises(ThewError, match="finite"):
        envs.step(envs.action_space.sample() * np.nan)
    with pytest.raises(ThewError, match='did you mean "walk"'):
        make(2, "wlak")


def test_a_list_gives_each_creature_the_episode_of_its_own_seed():
    ours, theirs = make(3, render_mode=None), make(3, render_mode=None, vectorization_mode="sync")
    senses = ours.reset(seed=[5, 9, 5])[0]
    assert np.array_equal(senses, theirs.reset(seed=[5, 9, 5])[0])
    assert np.array_equal(senses[0], senses[2])
    assert not np.array_equal(senses[0], senses[1])
    assert np.array_equal(ours.reset(seed=[None, np.int64(9), None])[0][1], senses[1])
    with pytest.raises(ThewError, match="a list of 3"):
        ours.reset(seed=[1, 2])


@pytest.mark.parametrize("steps", [3, 35])
def test_max_episode_steps_replaces_the_tasks_limit(steps):
    policy = released("quadruped")
    envs = make(2, replace(policy.task, episode_steps=30), purpose="test", max_episode_steps=steps)
    (senses, _), actor = envs.reset(seed=0), policy.actor(2)
    for step in range(1, steps + 1):
        senses, _, _, truncated, _ = envs.step(actor.act(senses))
        assert truncated.all() == truncated.any() == (step == steps)


def test_a_copy_goes_on_as_the_original_would():
    envs = make(2)
    envs.reset(seed=3)
    actions = np.zeros(envs.action_space.shape)
    envs.step(actions)
    twin = copy.deepcopy(envs)
    expected = [envs.step(actions)[0] for _ in range(40)]
    del envs
    assert np.array_equal([twin.step(actions)[0] for _ in range(40)], expected)


@pytest.mark.parametrize(
    "options",
    [{"threads": "2"}, {"purpose": None}, {"max_episode_steps": 0.5}, {"render_mode": "rgb_array"}, {"tsak": 1}],
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ThewError, match=next(iter(options))):
        gymnasium.make_vec(ENV_ID, 2, creature=released("biped").creature, **options)
