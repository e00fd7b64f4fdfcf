"""One small study: unbroken, interrupted, with a worker killed, and on a Ray cluster."""

import multiprocessing
import shutil
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from support.made_policies import released
from support.ray_cluster import loopback_cluster
from support.systems import INTERRUPTIBLE, held_open, interrupt
from thew.cli.main import execute
from thew.solver import ThewError, save_creature
from thew.training.runs.file_names import CHECKPOINT_NAME, POLICY_NAME
from thew.training.runs.run import Run
from thew.training.studies.cluster import run_on_cluster
from thew.training.studies.job import RESULT_NAME, WORKER_DIED, attempt
from thew.training.studies.processes import run_here
from thew.training.studies.study import TABLE_NAME, run_study
from thew.training.studies.study_file import load_study

STUDY = """seeds = 2
creatures.dog.sample = "quadruped"
test = { episodes = 8, seconds = 1 }

[train]
task = "walk"
samples = 7200
learner = "es"
evolution = { population = 8, steps = 50, hidden = [8] }
"""


def jobs_of(text, folder):
    (folder / "study.toml").write_text(text)
    return load_study(folder / "study.toml", lambda name: released(name).creature)


def in_this_process(jobs, folder, tell):
    for job in jobs:
        yield job, attempt(job, folder / job.name)


def outcome(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for name in (POLICY_NAME, RESULT_NAME, TABLE_NAME)
        for path in folder.rglob(name)
    }


def when(condition, action):
    """In the background, as soon as it holds."""

    def wait():
        deadline = time.monotonic() + 600
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
        action()

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    return thread


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    return jobs_of(STUDY, tmp_path_factory.mktemp("file"))


@pytest.fixture(scope="module")
def unbroken(jobs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    results = run_study(jobs, folder, in_this_process, print)
    assert len({result.score for result in results.values()}) == 2
    assert len(outcome(folder)) == 5
    return folder


def test_an_interrupted_study_goes_on_even_if_a_worker_is_killed(jobs, unbroken, tmp_path):
    def cut_short(jobs, folder, tell):
        shutil.copytree(unbroken / jobs[0].name, folder / jobs[0].name)
        yield jobs[0], None
        attempt(jobs[1], folder / jobs[1].name, seconds=0)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(jobs, tmp_path, cut_short, print)
    first, second = (tmp_path / job.name for job in jobs)
    assert (second / CHECKPOINT_NAME).exists()
    assert not (second / RESULT_NAME).exists()

    finished, told = (first / RESULT_NAME).stat().st_mtime_ns, []
    when(multiprocessing.active_children, lambda: multiprocessing.active_children()[0].kill())
    run_study(jobs, tmp_path, partial(run_here, workers=1), told.append)
    assert told[:2] == ["1 of 2 runs are done", WORKER_DIED.format(jobs[1].name)]
    assert (first / RESULT_NAME).stat().st_mtime_ns == finished
    assert outcome(tmp_path) == outcome(unbroken)


def test_ctrl_c_lets_a_worker_save(jobs, tmp_path):
    save_creature(jobs[0].creature, tmp_path / "dog.json")
    endless = STUDY.replace("7200", "100_000_000").replace('sample = "quadruped"', 'file = "dog.json"')
    (tmp_path / "study.toml").write_text(endless)
    run = Run(tmp_path / "out" / jobs[0].name)
    command = [sys.executable, "-m", "thew.cli", "study", "study.toml", "-o", "out", "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **INTERRUPTIBLE) as study:
        when(lambda: run.exists or study.poll() is not None, lambda: interrupt(study)).join()
        said = study.stderr.read()
    assert study.returncode == 130 and said.splitlines()[-1] == "thew: interrupted" and "Traceback" not in said
    assert run.checkpoint_path.exists()


def test_a_table_that_is_open_in_a_spreadsheet_stops_no_run(jobs, unbroken, tmp_path):
    def copying(jobs, folder, tell):
        shutil.copytree(unbroken / jobs[0].name, folder / jobs[0].name)
        yield jobs[0], None

    shutil.copy(unbroken / TABLE_NAME, tmp_path)
    with held_open(tmp_path / TABLE_NAME), pytest.raises(ThewError, match="another program has it open"):
        run_study(jobs[:1], tmp_path, copying, print)
    assert (tmp_path / jobs[0].name / RESULT_NAME).exists()


def stint_that_stalls_on(node_id, stalled):
    """A stint is too short to be sure of killing it, so on this node it never hands its work back."""

    def stint(*arguments):
        import ray

        from thew.training.studies.cluster import _stint

        work = _stint(*arguments)
        if ray.get_runtime_context().get_node_id() == node_id:
            stalled.touch()
            time.sleep(600)
        while not stalled.exists():  # or the other node could do everything
            time.sleep(0.02)
        return work

    return stint


def test_a_ray_cluster_gives_the_same_results_though_a_node_is_killed(jobs, unbroken, tmp_path):
    with loopback_cluster() as (cluster, second_node):
        stalled = tmp_path / "stalled"
        told, killer = [], when(stalled.exists, lambda: cluster.remove_node(second_node, allow_graceful=False))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("thew.training.studies.cluster._stint", stint_that_stalls_on(second_node.node_id, stalled))
            run_study(jobs, tmp_path, partial(run_on_cluster, address=cluster.address, stint_seconds=0), told.append)
        killer.join()
        assert {WORKER_DIED.format(job.name) for job in jobs} & set(told)
        assert outcome(tmp_path) == outcome(unbroken)

        # The command itself, for a run that lacks only its test.
        (tmp_path / jobs[1].name / RESULT_NAME).unlink()
        save_creature(jobs[0].creature, tmp_path / "dog.json")
        (study := tmp_path / "study.toml").write_text(STUDY.replace('sample = "quadruped"', 'file = "dog.json"'))
        assert execute(["study", str(study), "-o", str(tmp_path), "--cluster", cluster.address]) == 0
    assert outcome(tmp_path) == outcome(unbroken)


def test_another_test_needs_no_new_training(unbroken, tmp_path):
    shutil.copytree(unbroken, folder := tmp_path / "copy")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob(CHECKPOINT_NAME)}
    results = run_study(
        jobs_of(STUDY.replace("episodes = 8", "episodes = 5"), tmp_path), folder, in_this_process, print
    )
    assert [sum(result.endings.values()) for result in results.values()] == [5, 5]
    assert {path: path.stat().st_mtime_ns for path in before} == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("quadruped", "biped", "another creature"), ("[8]", "[9]", "other settings"), ("7200", "3000", "more samples")],
)
def test_runs_of_another_study_are_never_mixed_in(unbroken, tmp_path, old, new, message):
    with pytest.raises(ThewError, match=f"seed-0 was trained with {message}"):
        run_study(jobs_of(STUDY.replace(old, new), tmp_path), unbroken, in_this_process, print)


def test_a_run_that_fails_does_not_stop_the_others(jobs, unbroken, tmp_path):
    shutil.copytree(unbroken, folder := tmp_path / "copy")
    (folder / jobs[0].name / POLICY_NAME).write_bytes(b"damaged")
    retested = jobs_of(STUDY.replace("episodes = 8", "episodes = 5"), tmp_path)
    with pytest.raises(ThewError, match=r"1 of 2 runs failed.*seed-0.*policy\.safetensors"):
        run_study(retested, folder, in_this_process, print)
    assert [line.split(",")[2] for line in (folder / TABLE_NAME).read_text().splitlines()] == ["seed", "1"]


def test_a_folder_of_other_things_is_left_alone(jobs, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ThewError, match="holds no study"):
        run_study(jobs, tmp_path, in_this_process, print)


def test_a_cluster_that_is_not_there(jobs, tmp_path):
    with pytest.raises(ThewError, match="give HOST:PORT"):
        next(run_on_cluster(jobs, tmp_path, print, "local"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ThewError, match="no Ray cluster answers"):
            next(run_on_cluster(jobs, tmp_path, print, f"127.0.0.1:{deaf.getsockname()[1]}"))
