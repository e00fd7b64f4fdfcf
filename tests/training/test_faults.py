"""Whatever goes wrong, a training says what, and leaves its last good state. See also benchmarks/faults.py."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from support.systems import held_open
from support.training_runs import EVERY_KIND, SETTINGS, contents, train_for
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.files.atomic import write_text
from thew.training.machine import resident_megabytes, total_bytes
from thew.training.runs.history import MOST_ROWS, History
from thew.training.runs.run import Run
from thew.training.tasks.catalogue import TASKS
from thew.training.trainer import train

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and permissions")


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    train_for(2, folder := tmp_path_factory.mktemp("run"))
    return folder


@pytest.fixture
def run(pristine, tmp_path):
    return Run(shutil.copytree(pristine, tmp_path / "run"))


def spoil(run, name, value):
    header, arrays = run.checkpoint()
    arrays[name].flat[1] = value
    run.save_checkpoint(header, arrays)


def refused(run, words, settings=SETTINGS, resume=True, **options):
    before = contents(run.folder)
    with pytest.raises(ThewError, match=words):
        train_for(1, run.folder, settings, resume=resume, **options)
    assert contents(run.folder) == before


def test_a_run_is_never_overwritten_or_resumed_as_something_else(run):
    refused(run, "already holds a run", resume=False)
    refused(run, "another creature", name="biped")
    refused(run, "another task", replace(SETTINGS, task=TASKS["stand"]))
    refused(run, "another network", EVERY_KIND["mamba"])
    (run.folder / "settings.json").unlink()
    refused(run, "not an empty folder")


def test_a_second_trainer_is_kept_out(run):
    with run.locked():
        refused(run, "already running")


def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_named(tmp_path):
    write_text(path := tmp_path / "table.csv", "old")
    with held_open(path), pytest.raises(ThewError, match=r"table\.csv: another program has it open"):
        write_text(path, "new")
    assert contents(tmp_path) == {"table.csv": b"old"}
    with ExitStack() as holding:
        holding.enter_context(held_open(path))
        threading.Timer(0.05, holding.close).start()
        write_text(path, "new")
    assert contents(tmp_path) == {"table.csv": b"new"}


def test_watching_the_metrics_does_not_end_a_training_or_lose_a_row(run):
    before = run.metrics()
    with held_open(run.folder / "metrics.jsonl"):
        train_for(3, run.folder, resume=True)
    assert run.metrics() == before
    train_for(0, run.folder, resume=True)
    assert len(run.metrics()) == len(run.checkpoint()[0]["history"]["metrics"]) > len(before)


def test_the_computers_memory_is_known():
    assert resident_megabytes() * 1e6 < total_bytes() < 1e14


def test_a_damaged_checkpoint_is_named_with_a_way_out(run):
    whole = run.checkpoint_path.read_bytes()
    spoil(run, "actor.0", np.nan)
    refused(run, "checkpoint.safetensors is damaged.*not finite")
    run.checkpoint_path.write_bytes(whole[:-1])
    refused(run, "checkpoint.safetensors .*damaged.*--start-from")
    run.checkpoint_path.unlink()  # and starting over would replace the best policy
    refused(run, "has lost its checkpoint.*--start-from")


@pytest.mark.parametrize("number", [1, 1e9, -5, 0.5, np.nan])
def test_no_kernel_sees_a_ground_that_is_not_there(run, number):
    spoil(run, "creatures/whole.height_field", number)
    assert not train_for(0, run.folder, resume=True)["creatures/whole.height_field"].any()


def test_no_kernel_sees_a_link_from_a_unit_that_is_not_there(tmp_path):
    train_for(1, tmp_path, EVERY_KIND["neat"])
    spoil(Run(tmp_path), "links", -5000)
    refused(Run(tmp_path), "does not fit", EVERY_KIND["neat"])


@posix
def test_when_no_more_can_be_written_the_last_checkpoint_stays(run):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)  # as a disk that fills does, it stops a write half way
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (run.checkpoint_path.stat().st_size // 2, limits[1]))
        refused(run, "cannot write .*checkpoint.safetensors: .* unharmed")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
def test_a_read_only_folder_is_refused_before_any_learning(run, monkeypatch):
    monkeypatch.chdir(run.folder)
    run.folder.chmod(0o555)
    (run.folder / ".lock").chmod(0o666)
    user, seen = os.geteuid(), []
    locked = Run.locked

    def locked_as_a_user(self):
        os.seteuid(user or 65534)  # root may write anywhere
        return locked(self)

    monkeypatch.setattr(Run, "locked", locked_as_a_user)
    try:
        refused(Run("."), "cannot write.*Permission denied", watch=seen.append)
    finally:
        os.seteuid(user)
        run.folder.chmod(0o755)
    assert not seen


@posix
def test_a_trainer_that_is_killed_again_and_again_ends_where_an_unbroken_one_does(tmp_path):
    code = (
        "import sys; from support.training_runs import *\n"
        "saving = lambda training, row: training.save() or print(flush=True)\n"
        "train_for(1e9, sys.argv[1], EVERY_KIND['ga'], resume=True, attend=saving)"
    )
    folder, paths = tmp_path / "killed", {"PYTHONPATH": os.pathsep.join(sys.path)}
    for delay in (0.013, 0.047):  # it spends most of its time in writing
        with subprocess.Popen(
            [sys.executable, "-c", code, folder], stdout=subprocess.PIPE, env=os.environ | paths
        ) as child:
            assert child.stdout.readline()
            time.sleep(delay)
            child.send_signal(signal.SIGKILL)
    (folder / ".checkpoint.1.partial.safetensors").write_bytes(b"half")
    resumed = train_for(1, folder, EVERY_KIND["ga"], resume=True)
    whole = train_for(Run(folder).checkpoint()[0]["learner"]["updates"], tmp_path / "whole", EVERY_KIND["ga"])
    np.testing.assert_array_equal(resumed["survivors"], whole["survivors"])
    assert contents(folder).keys() == contents(tmp_path / "whole").keys()


def test_a_test_that_is_interrupted_is_held_on_resuming(tmp_path):
    settings, asked = replace(SETTINGS, task=replace(SETTINGS.task, samples=12 * 300)), iter([False] * 5)
    train(sample_creature("quadruped"), settings, tmp_path, threads=1, interrupted=lambda: next(asked, True))
    header = Run(tmp_path).checkpoint()[0]
    assert (header["learner"]["updates"], header["history"]["tests"]) == (1, [])
    train_for(1, tmp_path, settings, resume=True)
    assert [test[0] for test in Run(tmp_path).checkpoint()[0]["history"]["tests"]] == [320]


def test_the_metrics_show_the_memory_and_do_not_grow_without_end(run):
    assert 0.3 < run.metrics()[0]["memory_mb"] / resident_megabytes() < 3
    history = History()
    for update in range(1, 100_000):
        history.note(update, {"samples": update})
    kept = [row["samples"] for row in history.metrics]
    assert MOST_ROWS / 2 <= len(kept) <= MOST_ROWS
    assert kept[0] == 1 and kept[-1] > 99_000 and max(np.diff(kept)) < 300
