"""Stopping `thew train` at random moments: by killing it, and by Ctrl-C.

    python benchmarks/faults.py [--kills N] [--presses N]

The kills are shared among the learners. Each run is killed again and again, and resumed; at the end its weights must be
those of a run that nobody disturbed. A third of the kills fall anywhere from the start of the process on, a third while
it learns, and a third while a checkpoint is being written. Ctrl-C is timed by the clock, from the signal to the exit.
"""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from thew.addon.samples.catalogue import sample_creature
from thew.solver import save_creature
from thew.training.runs import Run
from thew.training.trainer import train

KINDS = {
    "mlp": [],
    "mamba": ["--network", "mamba"],
    **{each: ["--learner", each, "--population", "24"] for each in ("es", "ga", "neat")},
}
OFTEN_TESTED = 'task = "walk"\nsamples = {}\n'  # a checkpoint follows each test, and there are twelve in these samples


def start(folder: Path, kind: str, task: object) -> "subprocess.Popen[str]":
    command = ["train", folder.with_name("creature.json"), "--task", task, "-o", folder, "--resume", "--minutes", 60]
    words = [sys.executable, "-m", "thew.cli", *map(str, command), "--threads", "1", *KINDS[kind]]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True)


def wait_until_learning(child: "subprocess.Popen[str]") -> None:
    assert child.stderr
    said = []
    while "samples, score" not in (said or [""])[-1]:
        said.append(child.stderr.readline())
        if not said[-1]:
            raise SystemExit(f"it did not resume: {''.join(said)}")


def wait_for(happened: Callable[[], object]) -> None:
    while not happened():
        time.sleep(0.0005)


def updates_in(folder: Path) -> int:
    checkpoint = Run(folder).checkpoint()
    return checkpoint[0]["learner"]["updates"] if checkpoint else 0


def kill_repeatedly(folder: Path, kind: str, kills: int, rng: random.Random) -> str:
    task, to_start, half_written = folder.with_suffix(".toml"), 0.0, 0
    task.write_text(OFTEN_TESTED.format(200_000 if kind in ("mlp", "mamba") else 40_000))
    for number in range(kills):
        with start(folder, kind, task) as child:
            began, writing = time.monotonic(), f".checkpoint.{child.pid}.partial.*"
            if number % 3 == 2:
                time.sleep(rng.uniform(0, to_start))
            else:
                wait_until_learning(child)
                to_start = time.monotonic() - began
                if number % 3:
                    wait_for(lambda pattern=writing: any(folder.glob(pattern)))
                time.sleep(rng.uniform(0, 0.004 if number % 3 else to_start / 4))
            child.kill()
        half_written += any(folder.glob(writing))
    run, seen = Run(folder), []
    creature, settings, unbroken = run.creature(), run.settings(), folder.with_name(f"{kind} unbroken")
    train(creature, settings, folder, resume=True, threads=1, minutes=60, watch=seen.append, interrupted=lambda: seen)
    updates, seen = updates_in(folder), []
    options = {"threads": 1, "minutes": 60, "watch": seen.append, "interrupted": lambda: len(seen) >= updates}
    train(creature, settings, unbroken, **options)
    found, wanted = run.checkpoint()[1], Run(unbroken).checkpoint()[1]
    same = all(np.array_equal(found[name], wanted[name]) for name in wanted)
    return f"| {kind} | {kills} | {half_written} | {updates} | {'the same' if same else '**different**'} |"


def press_ctrl_c(folder: Path, kind: str, rng: random.Random) -> float:
    before = updates_in(folder)
    with start(folder, kind, "walk") as child:
        wait_until_learning(child)
        time.sleep(rng.uniform(0, 2))
        child.send_signal(signal.SIGINT)
        pressed = time.monotonic()
        status, seconds = child.wait(), time.monotonic() - pressed
    if status != 130 or updates_in(folder) <= before:
        raise SystemExit(f"Ctrl-C did not save {folder}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--presses", type=int, default=10)
    args, rng = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        save_creature(sample_creature("quadruped"), Path(name, "creature.json"))
        if args.kills:
            print("| Run | Kills | In mid-write | Updates | Weights |\n|---|---|---|---|---|")
        for kind in KINDS if args.kills else ():
            print(kill_repeatedly(Path(name, kind), kind, -(-args.kills // len(KINDS)), rng), flush=True)
        for kind in (list(KINDS) * args.presses)[: args.presses]:
            print(f"Ctrl-C, {kind}: {press_ctrl_c(Path(name, f'{kind} pressed'), kind, rng):.2f} s", flush=True)


if __name__ == "__main__":
    main()
