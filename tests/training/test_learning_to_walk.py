"""One real training from the command line, and everything that can be done with its result."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from support.commands import refusal, succeed
from support.systems import INTERRUPTIBLE, interrupt
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError, save_creature
from thew.solver.runtime.recording import Recorder, replay
from thew.solver.take import load_take
from thew.training.evaluation.scoring import evaluate
from thew.training.performing.playback import environment_for, play
from thew.training.runs.policy import FORMAT, VERSION, load_policy
from thew.training.runs.run import Run
from thew.training.runs.tensor_file import read_tensors, write_tensors
from thew.training.tasks.kernels.layout import TaskBatch


@pytest.fixture(scope="module")
def creature_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("walk") / "creature.json"
    save_creature(sample_creature("quadruped"), path)
    return path


@pytest.fixture(scope="module")
def run(creature_file):
    folder = creature_file.with_name("run")
    assert "Reached its samples" in succeed(
        "train", creature_file, "--task", "walk", "-o", folder, "--samples", "1e6", timeout=900
    )
    return folder


def test_it_learns_to_walk(run):
    result = json.loads(succeed("eval", run, "--json", "--seconds", 10))
    assert result["fall_rate"] <= 0.02
    assert sum(result["endings"].values()) == 100
    assert result["score"] > 0.65
    assert result["figures"]["speed_error"] < 0.15
    assert result["figures"]["slip_m_s"] < 0.05 * result["figures"]["speed_m_s"]
    assert result["figures"]["footfall_error"] < 0.1


def test_it_is_the_policy_that_keeps_it_up(run):
    policy = load_policy(run)
    policy.network.layers[-1][0][:] = policy.network.layers[-1][1][:] = 0
    assert evaluate(policy, episodes=16, seconds=10).fall_rate > 0.5


def test_the_run_folder_tells_the_story(run):
    rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert max(row["fall_rate"] for row in rows) > 0.9 > 0.3 > rows[-1]["fall_rate"]
    assert {f"term/{name}" for name in load_policy(run).task.costs} <= set(rows[-1])
    assert max(row["ending/stumbled"] for row in rows) > 0
    assert Image.open(run / "report.png").width > 1000
    assert "ground_time" in json.loads((run / "report.json").read_text())["figures"]


def test_a_policy_file_alone_plays_the_same_without_pytorch(run, tmp_path):
    shutil.copy(run / "policy.safetensors", tmp_path / "gift.safetensors")
    arguments = [
        "play",
        str(tmp_path / "gift.safetensors"),
        "-o",
        str(tmp_path / "take.npz"),
        "--seconds",
        "2",
        "--gif",
        str(tmp_path / "a.gif"),
    ]
    code = f"import sys; from thew.cli.main import execute; assert execute({arguments}) == 0\n"
    code += "assert not {'torch', 'bpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    take = load_take(tmp_path / "take.npz")
    np.testing.assert_array_equal(take.positions, play(load_policy(run), 2).take.positions)
    assert take.positions[-1, 0, 0] - take.positions[0, 0, 0] > 0.8
    assert Image.open(tmp_path / "a.gif").n_frames > 10
    assert not np.array_equal(take.positions, play(load_policy(run), 2, seed=1).take.positions)


def test_a_take_is_what_the_policy_did_and_replays_without_it(run):
    policy = load_policy(run)
    environment = environment_for(policy, 1, "test", seed=3)
    environment.set(TaskBatch.settings.shove, 0.1)
    senses = environment.reset()
    environment.recorder = Recorder(environment.stepper)
    for _ in range(150):
        senses = environment.step(policy.actor().act(senses)).senses
    take = environment.recorder.take()
    assert take.replay["input.bodies.push"].any()
    np.testing.assert_array_equal(
        take.positions[-1, 0], environment.stepper.root_positions()[0] * policy.creature.length_scale
    )
    np.testing.assert_array_equal(replay(take).rotations, take.rotations)


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("controller.pattern_legs", lambda values: values + 9, "do not fit"),
        ("controller.reach", lambda values: values[1:], "do not fit"),
        ("layers.1.weight", lambda values: values[:, 1:], "do not fit"),
        ("layers.0.bias", lambda values: values * np.nan, "not finite"),
    ],
)
def test_a_spoiled_policy_is_refused(run, tmp_path, name, spoil, words):
    header, arrays = read_tensors(run / "policy.safetensors", FORMAT, VERSION)
    write_tensors(tmp_path / "policy.safetensors", FORMAT, VERSION, header, arrays | {name: spoil(arrays[name])})
    with pytest.raises(ThewError, match=words):
        load_policy(tmp_path)


def test_a_walker_cannot_be_told_to_gallop(run, tmp_path):
    assert "has not learned to gallop" in refusal("play", run, "-o", tmp_path / "take.npz", "--gait", "gallop")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_saves_and_resume_goes_on(run, creature_file, tmp_path):
    shutil.copytree(run, tmp_path / "run")
    before = Run(run).checkpoint()[0]["learner"]["updates"]
    arguments = ["train", creature_file, "--task", "walk", "-o", tmp_path / "run", "--resume", "--minutes", "5"]
    command = [sys.executable, "-m", "thew.cli", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **INTERRUPTIBLE) as child:
        assert any("left" in line for line in child.stderr)
        interrupt(child)
        assert "Add --resume" in child.stderr.read()
    assert child.returncode == 130
    assert Run(tmp_path / "run").checkpoint()[0]["learner"]["updates"] > before
