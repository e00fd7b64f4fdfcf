import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from support.solver_creatures import excitations, random_creature
from thew.addon.samples.catalogue import sample_creature
from thew.solver import Simulation, ThewError
from thew.solver.ground import Box, HeightField, Plane
from thew.solver.runtime import Batch, Storage
from thew.solver.runtime.threads import ThreadPool

HILLS = HeightField(np.random.default_rng(0).random((9, 9)) * 0.1, 0.3, repeats=True)


def follow(creature, drive, count, place, threads, ground):
    """The bits of one creature, among others that do other things on other ground."""
    sim = Simulation(creature, count, threads, ground=Plane((0.1, 0)))
    sim.set_ground(HILLS, np.arange(0, count, 3))
    sim.set_ground(ground, [place])
    sim.set_boxes([Box((0.3, 0, 0), (0.3, 0.3, 0.2))], [index for index in range(0, count, 2) if index != place])
    sim.push[np.arange(count) != place, 0] = 50
    sim.reset()
    own = excitations(Simulation(creature), 1.5, 1, drive)
    for excitation in excitations(sim, 1.5, 2, drive):
        excitation[place] = next(own)
        sim.step(excitation)
    return [(each[place] + 0.0).tobytes() for each in (sim.qpos, sim.qvel, sim.contact_force, sim.activation)]


@pytest.mark.parametrize("ground", [Plane(), HILLS], ids=["flat", "hills"])
def test_the_same_bits_whatever_the_batch(creature, drive, ground):
    alone = follow(creature, drive, 1, 0, 1, ground)
    assert follow(creature, drive, 11, 7, 1, ground) == alone
    assert follow(creature, drive, 37, 35, 2, ground) == alone


def test_the_same_bits_whichever_thread_takes_a_group(creature):
    alone, shared = Simulation(creature, 301, 1), Simulation(creature, 301, 2)
    assert shared._stepper.pool._shared
    for excitation in np.random.default_rng(0).random((10, *alone.activation.shape)):
        alone.step(excitation)
        shared.step(excitation)
    assert alone.qpos.tobytes() == shared.qpos.tobytes()


@pytest.mark.parametrize(("groups", "threads"), [(1, 1), (2, 2), (7, 3), (128, 2), (1000, 16)])
def test_a_crew_does_every_group_once(groups, threads):
    done = []
    ThreadPool(groups, threads).run(lambda thread, first, end: done.extend(range(first, end)))
    assert sorted(done) == list(range(groups))


def test_a_free_thread_takes_over_from_a_slow_one():
    takers, others_done = {}, threading.Event()

    def work(thread, first, end):
        takers.update(dict.fromkeys(range(first, end), thread))
        if len(takers) == 128:
            others_done.set()
        assert thread == 0 or others_done.wait(60)

    ThreadPool(128, 2).run(work)
    assert list(takers.values()).count(1) < 50


def test_the_same_motion_with_eight_lanes_as_with_sixteen():
    code = (
        "import numpy as np; from thew.solver import Simulation\n"
        "from thew.addon.samples.catalogue import sample_creature\n"
        "sim = Simulation(sample_creature('quadruped'), 20); rng = np.random.default_rng(0)\n"
        "for _ in range(5): sim.step(rng.random(sim.activation.shape))\n"
        "print(*sim.qpos.ravel())"
    )
    runs = (
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"THEW_LANES": n}, capture_output=True, check=True
        )
        for n in ("8", "16")
    )
    np.testing.assert_allclose(*(np.array(run.stdout.split(), float) for run in runs), atol=1e-3)


def test_splitting_a_step_changes_nothing(creature):
    whole, parts = Simulation(creature), Simulation(creature)
    for excitation in excitations(whole, 1, 0, "random"):
        whole.step(excitation, substeps=8)
        for substeps in (1, 3, 4):
            parts.step(excitation, substeps)
            assert parts.muscle_tension.min() >= 0
    np.testing.assert_array_equal(whole.qpos, parts.qpos)


def test_a_saved_state_goes_on_exactly(creature):
    sim = Simulation(creature, 3, friction=[0.3, 0.6, 0.9])
    drive = list(excitations(sim, 2, 0, "all-or-nothing"))
    for excitation in drive[:30]:
        sim.step(excitation)
    other = Simulation(creature, 20)
    other.restore_state(sim.save_state([1]), [4, 19])
    for excitation in drive[30:]:
        sim.step(excitation)
        other.step(excitation[1])
    np.testing.assert_array_equal(other.qpos[[4, 19]], sim.qpos[[1, 1]])
    with pytest.raises(ThewError, match="another creature"):
        Simulation(random_creature(9, bodies=3)).restore_state(sim.save_state([0]))


@pytest.mark.parametrize("ground", [Plane(), HILLS], ids=["flat", "hills"])
@pytest.mark.parametrize(
    ("name", "column", "value"), [("qpos", 0, np.nan), ("qpos", 9, np.nan), ("qvel", 4, np.inf), ("qvel", 8, 1e20)]
)
def test_a_bad_state_is_flagged_counted_and_reset_alone(ground, name, column, value):
    sound, spoiled = (Simulation(sample_creature("quadruped"), 5, ground=ground) for _ in range(2))
    stance = spoiled.qpos.copy()
    with np.errstate(all="ignore"):
        getattr(spoiled, name)[2, column] = value
        for sim in (sound, spoiled):
            sim.step(0.3)
    assert spoiled.failed.tolist() == [False, False, True, False, False]
    np.testing.assert_array_equal(spoiled.qpos[2], stance[2])
    np.testing.assert_array_equal(spoiled.qpos[[0, 1, 3, 4]], sound.qpos[[0, 1, 3, 4]])
    spoiled.step(0.3)
    np.testing.assert_array_equal(spoiled.qpos[2], sound.qpos[2])
    assert spoiled.failures.tolist() == [0, 0, 1, 0, 0]


def test_a_kilometre_from_the_origin_it_moves_the_same(creature, drive):
    sim = Simulation(creature, 2)
    sim.qpos = sim.qpos + np.outer([1e-3, 1], np.r_[1000, -1000, np.zeros(sim.qpos.shape[1] - 2)])
    start = sim.qpos.copy()
    for excitation in excitations(sim, 0.3, 0, drive):
        sim.step(excitation[0])
    np.testing.assert_allclose(*(sim.qpos - start), atol=1e-6)


def test_state_can_be_assigned_whole_or_edited_in_place():
    sim = Simulation(random_creature(0), 3)
    qvel = np.random.default_rng(0).normal(size=sim.qvel.shape)
    sim.qvel = qvel
    sim.qpos[1, 2] += 5
    sim.qpos[:, 3:7] = (0, 2, 0, 0)
    sim.restore_state(sim.save_state())
    np.testing.assert_allclose(sim.qvel, qvel, atol=1e-5)
    assert sim.qpos[1, 2] - sim.qpos[0, 2] == pytest.approx(5, abs=1e-5)
    assert sim.qpos[2, 3:7].tolist() == [0, 1, 0, 0]
    before = sim.qpos
    sim.step(0)
    assert (before != sim.qpos).any()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda sim: sim.step(np.zeros((2, 3))), r"excitation must be numbers of the shape \(2, "),
        (lambda sim: sim.step(np.nan), "NaN"),
        (lambda sim: sim.step(0, substeps=0), "substeps must be a whole number"),
        (lambda sim: setattr(sim, "qpos", np.zeros(3)), "qpos must be numbers of the shape"),
        (lambda sim: setattr(sim, "qpos", 0), "quaternion"),
        (lambda sim: setattr(sim, "friction", -1), "friction must be finite, at least 0"),
        (lambda sim: sim.reset([2]), "indices below 2"),
        (lambda sim: sim.set_ground("ice"), "Plane, a HeightField or None"),
        (lambda sim: sim.set_motors(1), "either a torque or a speed"),
        (lambda sim: HeightField(np.zeros(4), 1), "grid"),
        (lambda sim: Simulation(sim.creature, count=0), "count must be"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, words):
    sim = Simulation(random_creature(0), 2)
    before = sim.save_state()
    with pytest.raises(ThewError, match=words):
        mistake(sim)
    assert all(np.array_equal(values, before[key]) for key, values in sim.save_state().items())


def test_tables_are_reached_by_typed_names_and_never_by_text():
    storage = Storage(Batch, 3, 1)
    storage.allocate(Batch.axes, 2)
    storage.write(Batch.axes.angle, (0.25, 0.5))
    assert storage.read(Batch.axes.angle).tolist() == [[0.25, 0.5]] * 3
    assert not storage.read(Batch.axes.speed).any()
    with pytest.raises(TypeError, match="through its directory"):
        storage.read("axes.angle")
    with pytest.raises(TypeError, match="through its directory"):
        storage.allocate("axes", 2)
