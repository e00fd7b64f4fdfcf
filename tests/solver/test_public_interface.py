"""The public Python names under wrong arguments, copying, and a ground that changes."""

import copy
import gc
import pickle
from contextlib import suppress
from dataclasses import fields, replace

import numpy as np
import pytest

from support.stored import STORED
from thew.addon.samples.catalogue import sample_creature
from thew.solver import Creature, Simulation, ThewError, load_creature, save_creature
from thew.solver.body.creature import Clip
from thew.solver.ground import Box, HeightField, Plane
from thew.solver.take import load_take

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # of 1e300 in single precision

WRONG = [None, "text", b"bytes", "", "a\0b", -1, 2.5, 10**400, 1e300, np.nan, 1j, [], [None], [1, [2]], ["a", "b"]]
WRONG += [{}, {"a": None}, {1, 2}, object(), np.zeros((2, 2, 2, 2, 2)), Plane(), slice(1), iter([])]
HILLS = HeightField(np.random.default_rng(0).uniform(0.2, 0.5, (8, 8)), 0.4, repeats=True)


def tries(call, **good):
    """With each argument in turn replaced by each wrong value, it works or raises a ThewError."""
    call(**good)
    for name in good:
        for value in WRONG:
            try:
                with suppress(ThewError):
                    call(**good | {name: value})
            except Exception as error:
                pytest.fail(f"{name}={value!r:.40} gave {error!r}")


@pytest.fixture
def biped():
    return sample_creature("biped")


@pytest.fixture
def ball(biped):
    """Quick to validate."""
    return Creature("ball", 1.0, biped.bodies[:1])


def test_wrong_arguments_of_the_constructors(ball):
    def stand_on(kind):
        return lambda **arguments: Simulation(ball, ground=kind(**arguments)).step(0)

    tries(
        Simulation, creature=ball, count=1, threads=1, gravity=(0, 0, 0), self_collision=True, ground=None, friction=1
    )
    tries(stand_on(Plane), slope=(0, 0))
    tries(stand_on(HeightField), heights=np.zeros((2, 2)), spacing=1, origin=(0, 0), repeats=True)
    tries(
        lambda **each: Simulation(ball).set_boxes([Box(**each)]),
        centre=(5, 0, 0),
        size=(1, 1, 1),
        rotation=(1, 0, 0, 0),
    )
    tries(lambda **each: Simulation(Creature(**each)), **{each.name: getattr(ball, each.name) for each in fields(ball)})


def test_wrong_arguments_of_the_methods(biped):
    sim = Simulation(biped, 2)
    tries(sim.step, excitation=0, substeps=1)
    tries(sim.reset, creatures=[0])
    tries(sim.save_state, creatures=[0])
    tries(sim.restore_state, state=sim.save_state([0]), creatures=[0])
    tries(sim.set_ground, ground=Plane(), creatures=[0])
    tries(sim.set_boxes, boxes=[], creatures=[0])
    tries(sim.set_motors, strength=0, torque=0)
    for name in ("qpos", "qvel", "activation", "gravity", "friction", "strength", "push", "grip"):
        tries(lambda value, name=name: setattr(sim, name, value), value=getattr(sim, name).copy())


def test_wrong_arguments_of_files_and_environments(ball, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tries(save_creature, creature=ball, path="ball.json")
    tries(load_creature, path="ball.json")
    tries(load_take, path=STORED / "take.npz")
    pytest.importorskip("gymnasium")
    from thew.training.gymnasium_env import CreatureEnv, CreatureVectorEnv

    good = {"creature": STORED / "creature.json", "task": "stand", "purpose": "test", "threads": 1}
    tries(CreatureVectorEnv, **good, num_envs=1, max_episode_steps=5)
    for env in CreatureEnv(**good), CreatureVectorEnv(**good, num_envs=2):
        tries(env.reset, seed=1, options={})
        tries(lambda mask, env=env: env.reset(options={"reset_mask": mask}), mask=np.ones(2, bool))
        tries(lambda action, env=env: env.step(action), action=env.action_space.sample())


def test_a_scalar_gravity_is_refused_unless_it_is_zero(ball):
    with pytest.raises(ThewError, match=r"gravity must be a vector, such as \(0, 0, -9.81\)"):
        Simulation(ball, 3, gravity=-9.81)
    assert not Simulation(ball, gravity=0).gravity.any()


def test_a_clip_with_too_many_frames_is_refused_unread(ball):
    frames = range(10**12)  # which could never be converted
    with pytest.raises(ThewError, match='frames in the clip "long"'):
        Simulation(replace(ball, clips=(Clip("long", 1.0, False, frames, frames, frames, frames),)))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, copy.copy, lambda sim: pickle.loads(pickle.dumps(sim))])
def test_a_copy_goes_on_alone_and_to_the_bit(biped, duplicate):
    sim = Simulation(biped, 20, threads=2, friction=0.4)
    sim.set_ground(HILLS, [1, 17])
    sim.set_boxes([Box((0.6, 0, 0.3), (0.4, 2, 0.6))], [2])
    sim.set_motors(5, speed=1)
    sim.step(0.1, 40)
    sim.set_ground(Plane((0.3, 0)), [3])
    sim.qvel[2, 0] = 2  # not yet written back
    twin = duplicate(sim)
    sim.step(0.3, 200)
    expected = sim.qpos
    del sim
    gc.collect()
    twin.step(0.3, 200)
    assert np.array_equal(twin.qpos, expected)


@pytest.mark.parametrize("ground", [HeightField(np.full((2, 2), 1.5), 1), HILLS, Plane((0.5, 0.3))])
@pytest.mark.parametrize("name", ["biped", "monster"])
def test_a_new_ground_does_not_launch_a_creature(name, ground):
    creature = sample_creature(name)
    changed, born = Simulation(creature, 2), Simulation(creature, ground=ground)
    changed.qpos[1, :2] += 3
    changed.set_ground(ground)
    for sim in changed, born:
        rising, pushed = [], 0
        for _ in range(8):
            sim.step(0, 4)
            rising.append(sim.momentum[:, 2].max() / creature.mass)
            pushed += sim.contact_force[..., 2].sum(1)
        assert max(rising) < 0.05  # m/s
        assert pushed.all()  # it is on the ground, and not above it


def test_a_creature_that_is_placed_on_its_new_ground_or_keeps_its_old_one_is_left_alone(biped):
    placed, plain, reminded = (Simulation(biped) for _ in range(3))
    placed.set_ground(HeightField(np.full((2, 2), 1.5), 1))
    placed.qpos[:, 2] += 2
    placed.step(0, 1)
    assert placed.qpos[0, 2] == pytest.approx(plain.qpos[0, 2] + 2, abs=1e-3)
    plain.qvel[:, 2] = reminded.qvel[:, 2] = -8
    for _ in range(20):
        reminded.set_ground(Plane())
        plain.step(0, 2), reminded.step(0, 2)
    assert np.array_equal(plain.qpos, reminded.qpos)
