"""The files that earlier versions wrote go on opening, with nothing lost. One from a later version is refused."""

import json
import re
import shutil

import numpy as np
import pytest

from support.stored import RELEASES, SECOND, STORED, lacks
from thew.addon.engine.takes import card_of
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError, load_creature
from thew.solver.files.schema import to_data
from thew.solver.take import load_take
from thew.training.evaluation.findings import read_diagnosis
from thew.training.performing.beats.script import Beat, read_shot_file
from thew.training.performing.playback import play
from thew.training.performing.shot import shot_from
from thew.training.runs.generation import load_generation
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run
from thew.training.studies.job import read_result
from thew.training.studies.study_file import load_study
from thew.training.tasks.task_file import find_task
from thew.training.trainer import train

RUNS = {"mlp": "mlp", "mamba": "mamba", "neat": "graph"}  # with the kind of each one's network


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request):
    return request.param


def json_in(path):
    return json.loads(path.read_bytes())


def test_the_creature_with_its_clip(stored):
    creature = load_creature(stored / "creature.json")
    assert lacks(to_data(creature), json_in(stored / "creature.json")) == ["format", "version"]
    assert [clip.name for clip in creature.clips] == ["Stroll"]


def test_the_task_file(stored):
    task = find_task(str(stored / "task.toml"))
    assert (task.name, task.orders, task.pace, task.samples, task.gaits) == ("Sneak", "travel", 0.6, 2e6, ("walk",))
    assert (task.style.crouch, task.costs["impact"]) == (0.8, 1.0)


def test_the_study_file(stored):
    jobs = load_study(stored / "study.toml", sample_creature)
    assert [job.name for job in jobs] == [f"biped/{name}/seed-7" for name in RUNS]
    assert [(job.settings.learner, job.settings.network) for job in jobs[1:]] == [("ppo", "mamba"), ("neat", "mlp")]
    assert [job.samples for job in jobs] == [64, 64, 384]
    assert {(job.settings.task.name, job.test.episodes) for job in jobs} == {("Sneak", 2)}


def test_the_take_with_its_ground_and_directions(stored):
    take = load_take(stored / "take.npz")
    with np.load(stored / "take.npz") as archive:
        for name in set(archive) - {"header", "creature"}:
            found = take.replay[name.removeprefix("replay.")] if "." in name else getattr(take, name)
            assert found.tobytes() == archive[name].tobytes()
    assert take.world_at(len(take.time) - 1).ground.height_at(1, 0) == pytest.approx(0.02)
    shot = shot_from(take.replay)
    assert (shot.rate, shot.cues["gravity"].tolist(), len(shot.grounds)) == (24, [0.5] * 4, 1)


@pytest.mark.parametrize("name", RUNS)
def test_a_policy_answers_as_it_did_and_plays(stored, name):
    policy = load_policy(stored / name / "policy.safetensors")
    actor, senses = policy.actor(), np.cos(np.arange(len(policy.sense_names), dtype=np.float32))[None]
    assert policy.network.kind == RUNS[name]
    for answer in json_in(stored / "answers.json")[name]:
        assert np.any(answer)
        assert actor.act(senses)[0] == pytest.approx(answer, rel=1e-3, abs=1e-6)
    assert play(policy, seconds=0.1).take.task == "Sneak"


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_and_resumes(stored, name, tmp_path):
    run = Run(shutil.copytree(stored / name, tmp_path / name))
    assert lacks(to_data(run.settings()), json_in(stored / f"{name}/settings.json")) == ["format", "version"]
    assert lacks(to_data(read_result(run.folder)), json_in(stored / f"{name}/result.json")) == ["format", "version"]
    assert len(read_diagnosis(run.folder)) == len(json_in(stored / f"{name}/diagnosis.json")["findings"])
    before, seen = load_policy(run.checkpoint_path).samples, []
    options = {"samples": 10**6, "threads": 1, "watch": lambda progress: seen.append(progress.samples)}
    train(run.creature(), run.settings(), run.folder, resume=True, interrupted=lambda: bool(seen), **options)
    assert before < load_policy(run.checkpoint_path).samples <= 3 * before


def test_the_generation(stored):
    generation = load_generation(stored / "neat")
    assert len(generation.members) == len(generation.scores) == 8
    assert {member.network.kind for member in generation.members} == {"graph"}


def test_the_followed_take_and_its_card():
    take, card = load_take(SECOND / "followed.npz"), card_of(SECOND / "followed.npz")
    assert take.followed.account.pins == ("hand.L",) and take.followed.account.falls[0][0] == 5
    assert take.followed.assist.max() > 0 and list(take.props) == ["Crate"]
    assert (card.name, card.note, card.starred) == ("Faint", "Trop tôt", True)


def test_the_shot_file_and_its_take():
    written, shot = read_shot_file(SECOND / "shot.toml"), shot_from(load_take(SECOND / "shot.npz").replay)
    assert shot.script.beats == written.beats == (Beat("stand", seconds=0.2, look_at="Crate"),)
    assert (shot.script.keyed, shot.script.first_frame, shot.script.takes_over) == (written.keyed, 2, True)
    assert [(solid.name, solid.mass) for solid in shot.solids] == [("Crate", 4)]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("creature.json", load_creature),
        ("neat/policy.safetensors", load_policy),
        ("neat/checkpoint.safetensors", lambda path: Run(path.parent).checkpoint()),
        ("neat/generation.safetensors", load_generation),
        ("neat/settings.json", lambda path: Run(path.parent).settings()),
        ("neat/result.json", lambda path: read_result(path.parent)),
        ("neat/diagnosis.json", lambda path: read_diagnosis(path.parent)),
    ],
)
def test_a_newer_file_is_refused_by_name(name, read, tmp_path):
    path = tmp_path / (STORED / name).name
    path.write_bytes(re.sub(rb'(version\\?": )1', rb"\g<1>9", (STORED / name).read_bytes(), count=1))
    with pytest.raises(ThewError, match=rf"{path.name}: written by a newer Thew \(thew-\w+ version 9"):
        read(path)


def test_a_newer_take_and_newer_directions_are_refused_by_name(tmp_path):
    def newer(header):
        return np.frombuffer(header.tobytes().replace(b'"version": 1', b'"version": 9'), np.uint8)

    with np.load(STORED / "take.npz") as archive:
        np.savez(tmp_path / "take.npz", **dict(archive) | {"header": newer(archive["header"])})
    with pytest.raises(ThewError, match=r"take\.npz: written by a newer Thew \(thew-take version 9"):
        load_take(tmp_path / "take.npz")
    replay = load_take(STORED / "take.npz").replay
    with pytest.raises(ThewError, match="newer Thew"):
        shot_from(replay | {"shot.header": newer(replay["shot.header"])})
