import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.made_policies import released, shipped
from support.solid_shapes import box, moving
from thew.solver import ThewError
from thew.solver.ground import HeightField
from thew.solver.mechanics import rotations
from thew.solver.runtime.recording import replay
from thew.training.learners.settings import PpoSettings
from thew.training.performing.beats.abilities import Abilities
from thew.training.performing.beats.routes import plan_route
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.beats.search import Search, staged
from thew.training.performing.beats.staging import Position
from thew.training.performing.playback import environment_for
from thew.training.performing.shot import Shot, plain_cues, shot_from
from thew.training.runs.knowledge import knowledge
from thew.training.runs.policy import load_policy
from thew.training.runs.repertoire import Repertoire, load_repertoire
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS, learnable
from thew.training.tasks.kernels.layout import TaskBatch
from thew.training.tasks.task import Order
from thew.training.trainer import Training, train

SKILLS = Path(__file__).parents[1] / "stored" / "1-skills"
RATE = 24
PLACES = {"Mark": (4, 1, 0), "Near": (1.5, 0, 0), "Far": (14, 0, 0), "Bird": (2, -2, 2.2), "Log": (6, 0, 0.1)}
ARC = np.c_[3 * np.sin(np.linspace(0, 1, 20)), 3 - 3 * np.cos(np.linspace(0, 1, 20))]


def shot_of(*beats, solids=(), seed=0, **places):
    cues, places = plain_cues(2, 0), {name: np.array([place], float) for name, place in (PLACES | places).items()}
    cues["seed"] = seed
    return Shot(RATE, (), cues, solids=solids, script=Script(beats, 1, places, {"Arc": np.c_[ARC, np.zeros(len(ARC))]}))


def performed(*beats, repertoire=None, **options):
    played = Search(repertoire or Repertoire(shipped("biped")), shot_of(*beats, **options)).run()
    assert (played.faults, played.take.fall) == ([], None)
    return played


def centres(take):
    return np.average(
        take.poses.place(take.creature, range(len(take.creature.bodies)), take.creature.centres),
        1,
        take.creature.masses,
    )


def test_it_looks_follows_a_curve_and_arrives_on_its_frame():
    played = performed(
        Beat("Stand", seconds=2, look_at="Bird"),
        Beat("walk", along="Arc"),
        Beat("walk", to="Mark", frame=190),
        Beat("stand"),
        Mark=(3.6, 3.2, 0),
    )
    take, path = played.take, centres(played.take)[:, :2]
    assert [first for first, _ in played.frames[1:]] == [last for _, last in played.frames[:-1]]
    assert played.frames[0] == (1, 49)

    head, then = take.creature.body_index["head"], np.searchsorted(take.time, 2.0)
    wanted = PLACES["Bird"] - take.positions[then, head]
    assert rotations.rotate(take.rotations[then, head], np.eye(3)[0]) @ wanted > np.linalg.norm(wanted) * math.cos(
        math.radians(10)
    )
    assert np.linalg.norm(path[:, None] - ARC, axis=2).min(0).max() < 0.25
    misses = np.linalg.norm(path - (3.6, 3.2), axis=1)
    assert abs(played.frames[2][1] - 190) <= 2
    assert misses[np.searchsorted(take.time, 189 / RATE)] < 0.12 < misses[np.searchsorted(take.time, 175 / RATE)]
    assert misses[-1] < 0.2
    np.testing.assert_array_equal(replay(take).positions, take.positions)
    assert not take.replay["input.bodies.push"].any()


def test_a_seed_fixes_the_take_and_kept_frames_stay():
    beats = Beat("walk", to="Mark"), Beat("stand", seconds=0.3)
    search = Search(Repertoire(shipped("biped")), shot_of(*beats, seed=3))
    first = search.run().take
    again = Search(Repertoire(shipped("biped")), shot_from(first.replay)).run().take
    np.testing.assert_array_equal(first.positions, again.positions)
    assert abs(performed(*beats, seed=4).take.positions[100] - first.positions[100]).max() > 1e-3

    search.redirect(shot_of(*beats, seed=3, Mark=(4, -1, 0)), frame=30)
    moved, kept = search.run().take, np.searchsorted(first.time, 30 / RATE)
    np.testing.assert_array_equal(moved.positions[:kept], first.positions[:kept])
    assert centres(moved)[-1, :2] == pytest.approx((4, -1), abs=0.2)


def test_it_falls_gets_up_with_another_network_and_walks_on():
    travel, getup = (load_policy(SKILLS / f"{name}.safetensors") for name in ("steer", "getup"))
    beats = Beat("stand", seconds=0.3), Beat("fall", seconds=1), Beat("get up"), Beat("walk", to="Near")
    played = performed(*beats, repertoire=Repertoire(travel, {"getup": getup}))
    heights = np.interp((np.array(played.frames)[:, 1] - 1) / RATE, played.take.time, centres(played.take)[:, 2])
    assert heights[1] < 0.6 * heights[0] and heights[2] > 0.9 * heights[0]
    assert centres(played.take)[-1, :2] == pytest.approx(PLACES["Near"][:2], abs=0.1)


def test_a_standing_jump_is_a_move_between_two_walks():
    jump = load_policy(SKILLS / "jump.safetensors")
    played = performed(
        Beat("walk", seconds=1.5),
        Beat("jump"),
        Beat("walk", seconds=1.5),
        repertoire=Repertoire(replace(released("biped"), creature=jump.creature), {"jump": jump}),
    )
    heights = centres(played.take)[:, 2]
    assert heights.max() > heights[0] + 0.25
    assert played.frames[1][0] < 1 + RATE * played.take.time[heights.argmax()] < played.frames[1][1]


def test_it_steps_up_on_to_a_solid_and_rides_one_that_moves():
    step = box((4, 0, 0.05), (4, 4, 0.1), "Step")
    ends = centres(performed(Beat("walk", to="Mark"), solids=(step,), Mark=(4, 0, 0)).take)[[0, -1]]
    assert ends[1] - ends[0] == pytest.approx((4, 0, 0.1), abs=(0.15)) and ends[1, 2] - ends[0, 2] > 0.07
    slab = moving(box((0, 0, 0), (3, 3, 0.2)), [0, 0.5, 4], [(0, 0, -0.1), (0, 0, -0.1), (1.5, 0, 0.3)])
    ends = centres(performed(Beat("stand", seconds=4.5), solids=(slab,)).take)[[0, -1]]
    assert ends[1] - ends[0] == pytest.approx((1.5, 0, 0.4), abs=0.3)


def test_a_fall_lands_on_the_skin_that_stands_out_of_the_colliders():
    policy = shipped("biped")
    head, beak = (
        policy.creature.body_index["head"],
        np.array([(0.4, 0, 1.6), (-0.4, 0, 1.6), (0, 0.4, 1.6), (0, -0.4, 1.6)]),
    )
    bodies = list(policy.creature.bodies)
    bodies[head] = replace(bodies[head], outline=tuple(map(tuple, beak)))
    policy = replace(policy, creature=replace(policy.creature, bodies=tuple(bodies)))
    take = Search(Repertoire(policy), shot_of(Beat("fall", seconds=2))).run().take
    assert take.poses.place(take.creature, [head] * 4, beak)[..., 2].min() == pytest.approx(0, abs=0.04)
    np.testing.assert_array_equal(replay(take).positions, take.positions)


def test_a_shove_that_no_variant_survives_is_reported():
    shot = replace(shot_of(Beat("stand", seconds=1)), cues=plain_cues(25, 0))
    shot.cues["shove"][2:, 1] = 3
    played = Search(Repertoire(shipped("biped")), shot).run()
    assert played.take.fall and played.faults == ["In beat 1 (stand) it falls."]


LOG = box(PLACES["Log"], (0.3, 3, 0.2), "Log")


@pytest.mark.parametrize(
    ("beats", "solids", "words"),
    [
        ([Beat("wlak", seconds=1)], (), 'beat 1 \\(wlak\\).*did you mean "walk"'),
        ([Beat("walk")], (), "say where it goes"),
        ([Beat("trot", seconds=1)], (), "has not learned to trot; its gaits are"),
        ([Beat("stand", to="Mark")], (), 'takes no "to"'),
        ([Beat("walk", to="Far", frame=48)], (), "at its fastest .* until frame"),
        ([Beat("run", to="Near", seconds=9)], (), "at its slowest"),
        ([Beat("walk", seconds=2, speed=5)], (), "does that at .* m/s, not 5"),
        ([Beat("stand", seconds=2), Beat("stand", frame=20)], (), "beat 2 .* begins at frame 49"),
        ([Beat("fall"), Beat("walk", to="Mark")], (), 'put a "getup" before it'),
        ([Beat("fall"), Beat("getup")], (), "has not learned to getup"),
        ([Beat("run", to="Log"), Beat("jump", over="Log")], (LOG,), "has not learned to leap"),
        ([Beat("walk", to="Far")], (box((6, 0, 0.3), (1, 3, 0.6), "Crate"),), '"Crate" is 0.6 m high, and it steps up'),
        ([Beat("walk", to="Far")], (box((6, 0, 2), (1, 3, 4), "Wall"),), '"Wall" is in its way'),
        ([Beat("stand", seconds=400)] * 2, (), "at most 600"),
    ],
)
def test_a_beat_that_cannot_be_done_is_refused_with_what_would_allow_it(beats, solids, words):
    with pytest.raises(ThewError, match=words):
        staged(shot_of(*beats, solids=solids), Abilities.of(Repertoire(shipped("biped"))))


def test_a_leap_needs_a_run_up_and_a_low_hurdle_and_a_walker_cannot_be_directed():
    abilities = Abilities.foreseen(shipped("biped").creature, TASKS["repertoire"])
    beats = Beat("run", to="Log"), Beat("jump", over="Log"), Beat("run", to="Far")
    assert staged(shot_of(*beats, solids=(LOG,)), abilities)[1] > 0
    near, high = box((1, 0, 0.1), (0.3, 3, 0.2), "Log"), box((6, 0, 0.4), (0.3, 3, 0.8), "Log")
    for solids, place, words in (
        (near, (1, 0, 0), "run-up"),
        (high, (6, 0, 0), "leaps .* at most"),
        (None, (6, 0, 0), "not among"),
    ):
        with pytest.raises(ThewError, match=words):
            staged(shot_of(*beats, solids=(solids,) * bool(solids), Log=place), abilities)
    up, down = (Beat("jump", to="Log"), Beat("run", to="Far")), (Beat("jump", to="Far"),)
    staging = staged(shot_of(*up, solids=(box((7, 0, 0.15), (4, 3, 0.3), "Deck"),)), abilities)[0]
    route, leg = plan_route(staging, Position(0, 0, 0, 0j, 0, 0), False), shipped("biped").creature.length_scale
    assert np.mean(route.hurdles) * leg == pytest.approx(5, abs=0.06) and staging.kinds[0] == "leap"
    for beats, solids, words in (
        (up, box((7, 0, 0.4), (4, 3, 0.8)), "leaps .* at most"),
        (down, None, "no solid has an edge"),
    ):
        with pytest.raises(ThewError, match=words):
            staged(shot_of(*beats, solids=(solids,) * bool(solids)), abilities)
    with pytest.raises(ThewError, match="train a repertoire"):
        Abilities.of(Repertoire(shipped("monster")))
    with pytest.raises(ThewError, match="only by the learner ppo"):
        learnable(TASKS["repertoire"], True, 2)


def test_a_swinging_foot_is_lifted_before_it_reaches_a_step():
    policy, step = shipped("biped"), 0.12
    environment = environment_for(policy, 1, "perform")
    environment.set_ground(HeightField(np.repeat([0, step], 40)[:, None] * np.ones(2), 0.05))
    environment.reset()
    environment.direct(Order(gait="walk"))
    actor, read, leg = policy.actor(), environment.storage.read, policy.creature.length_scale
    for _ in range(200):
        environment.step(actor.act(environment.senses()))
        toes = (environment.stepper.centres()[0, 0] + read(TaskBatch.feet.position)[0, :, 0]) * leg + 0.1
        rises = read(TaskBatch.foot_references.rise)[0] * leg
        if toes.max() > 1.95:
            break
        assert toes.max() > 1 or abs(rises).max() < 1e-3
    assert toes.max() > 1.95 and rises[toes.argmax()] > 0.6 * step


def test_a_repertoire_goes_on_to_its_moves_resumes_and_lends_them_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(Training, "report", lambda training: None)  # it takes seconds, and other tests hold it
    creature, brief = shipped("biped").creature, replace(TASKS["repertoire"], samples=1000, ground="flat")
    settings = RunSettings(brief, ppo=PpoSettings(creatures=32, hidden=(16, 16)))
    gaits = train(creature, settings, tmp_path / "a", samples=500, threads=1)
    assert gaits.stopped == "samples" and not (tmp_path / "a" / "moves").exists()
    assert knowledge(tmp_path / "a") == dict.fromkeys(("walk", "run", "sprint", "leap"), False)
    with pytest.raises(ThewError, match='not mastered "walk"'):
        Search(load_repertoire(tmp_path / "a"), shot_of(Beat("walk", seconds=1)))

    whole = train(creature, settings, tmp_path / "a", samples=6000, threads=1, resume=True)
    learned = load_repertoire(tmp_path / "a")
    assert 6000 <= whole.samples < 6300 and list(learned.moves) == ["getup"]
    assert learned.moves["getup"].samples > 1000 and Run(tmp_path / "a").settings().task == brief

    train(
        creature,
        settings,
        tmp_path / "b",
        samples=4400,
        threads=1,
        start_from=learned.travel,
        earlier_moves=learned.moves,
    )
    before, after = (each.moves["getup"].network.flattened() for each in (learned, load_repertoire(tmp_path / "b")))
    assert (
        np.corrcoef(before, after)[0, 1] > 0.95
        and Run(tmp_path / "b" / "moves" / "getup").checkpoint()[0]["history"]["head_start"]
    )


def test_it_tires_gradually_from_one_beat_to_the_next():
    played = performed(Beat("walk", seconds=4), Beat("walk", seconds=4, tired=1))
    take, head = played.take, played.take.creature.body_index["head"]
    droops = -np.degrees(np.arcsin(rotations.rotate(take.rotations[:, head], np.eye(3)[0])[:, 2]))
    fresh, changing, tired = (
        np.flatnonzero((take.time > a) & (take.time < b)) for a, b in ((2.5, 4), (4, 4.2), (5.5, 7))
    )
    speeds = [np.ptp(take.positions[rows, 0, 0]) / 1.5 for rows in (fresh, tired)]
    assert droops[tired].mean() > droops[fresh].mean() + 25 > droops[changing].max() + 12
    assert 0.5 < speeds[1] / speeds[0] < 0.8
