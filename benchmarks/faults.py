"""Stopping `thew train` at random moments: by killing it, and by Ctrl-C.

    python benchmarks/faults.py [--kills N] [--presses N]

The kills are shared among the learners. Each run is killed again and again, and resumed; at the end its weights must be
those of a run that nobody disturbed. A third of the kills fall while it starts, a third while
it learns, and a third while a checkpoint is being written. Ctrl-C is timed from the signal to the exit.
It needs Linux.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

import numpy as np

from thew.addon.samples.catalogue import sample_creature
from thew.cli.main import execute
from thew.solver import save_creature
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS
from thew.training.trainer import Training, train

KINDS = {
    "mlp": [],
    "mamba": ["--network", "mamba"],
    **{each: ["--learner", each, "--population", "24"] for each in ("es", "ga", "neat")},
}
OFTEN_TESTED = 'task = "walk"\nsamples = {}\n'  # a checkpoint follows each test, and there are twelve in these samples


def command(folder: Path, kind: str, task: object) -> list[str]:
    words = ["train", folder.with_name("creature.json"), "--task", task, "-o", folder, "--resume", "--minutes", 60]
    return [*map(str, words), "--threads", "1", *KINDS[kind]]


def forked(words: list[str]) -> tuple[int, IO[str]]:
    """The command's process and its standard error. It has this one's imports, so no kill is wasted on loading them."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        os.dup2(writing, 2)
        os._exit(execute(words))
    os.close(writing)
    return pid, os.fdopen(reading)


def wait_until_learning(errors: IO[str]) -> None:
    said = []
    for line in errors:
        if "samples, score" in line:
            return
        said.append(line)
    raise SystemExit(f"it did not resume: {''.join(said)}")


def wait_for(happened: Callable[[], object]) -> None:
    while not happened():
        time.sleep(0.0005)


def updates_in(folder: Path) -> int:
    checkpoint = Run(folder).checkpoint()
    return checkpoint[0]["learner"]["updates"] if checkpoint else 0


def kill_repeatedly(folder: Path, kind: str, kills: int, rng: random.Random) -> int:
    """Returns how many left a checkpoint half written."""
    task, to_start, half_written = folder.with_suffix(".toml"), 0.0, 0
    task.write_text(OFTEN_TESTED.format(90_000 if kind in ("mlp", "mamba") else 20_000))
    for number in range(kills):
        began, (pid, errors) = time.monotonic(), forked(command(folder, kind, task))
        writing = f".checkpoint.{pid}.partial.*"
        if number % 3 == 2:
            time.sleep(rng.uniform(0, to_start))
        else:
            wait_until_learning(errors)
            to_start = time.monotonic() - began
            wait_for(lambda pattern=writing: any(folder.glob(pattern)))
            if number % 3 == 0:  # let this checkpoint stand, so that the run gets somewhere
                wait_for(lambda pattern=writing: not any(folder.glob(pattern)))
            time.sleep(rng.uniform(0, 0.002 if number % 3 else to_start / 4))
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        errors.close()
        half_written += any(folder.glob(writing))
    return half_written


def ends_as_if_unbroken(folder: Path) -> bool:
    run, unbroken = Run(folder), Run(folder.with_suffix(".unbroken"))
    for each, updates in ((run, 1), (unbroken, updates_in(folder) + 1)):
        seen = []
        stop = {"watch": seen.append, "interrupted": lambda seen=seen, updates=updates: len(seen) >= updates}
        train(run.creature(), run.settings(), each.folder, resume=True, threads=1, minutes=60, **stop)
    found, wanted = run.checkpoint()[1], unbroken.checkpoint()[1]
    return all(np.array_equal(found[name], wanted[name]) for name in wanted)


def press_ctrl_c(folder: Path, kind: str, rng: random.Random) -> str:
    words, before = [sys.executable, "-m", "thew.cli", *command(folder, kind, "walk")], updates_in(folder)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as child:
        wait_until_learning(child.stderr)
        time.sleep(rng.uniform(0, 2))
        ticks = sum(map(int, Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
        child.send_signal(signal.SIGINT)
        pressed, (_, status, usage) = time.monotonic(), os.wait4(child.pid, 0)
        seconds = time.monotonic() - pressed
    if os.waitstatus_to_exitcode(status) != 130 or updates_in(folder) <= before:
        raise SystemExit(f"Ctrl-C did not save {folder}")
    busy = usage.ru_utime + usage.ru_stime - ticks / os.sysconf("SC_CLK_TCK")
    return f"Ctrl-C, {kind}: {seconds:.2f} s by the clock, {busy:.2f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--presses", type=int, default=5)
    args, rng = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        save_creature(creature := sample_creature("quadruped"), Path(name, "creature.json"))
        Training(Run(name), creature, RunSettings(TASKS["walk"]), 1, "cpu")  # loads what the forks need
        kills = -(-args.kills // len(KINDS))
        torn = {kind: kill_repeatedly(Path(name, kind), kind, kills, rng) for kind in KINDS if kills}
        for kind, count in torn.items():
            weights = "the same" if ends_as_if_unbroken(Path(name, kind)) else "DIFFERENT"
            updates = updates_in(Path(name, kind))
            print(f"{kind}: {kills} kills, {count} in mid-write, {updates} updates, weights {weights}", flush=True)
        for kind in (list(KINDS) * args.presses)[: args.presses]:
            print(press_ctrl_c(Path(name, f"{kind} pressed"), kind, rng), flush=True)


if __name__ == "__main__":
    main()
