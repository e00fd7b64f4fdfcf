"""Blender's client of the training server: starts and stops a training, and keeps its latest progress."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.atomic import read_text, write_text
from ...training.runs.knowledge import knowledge
from .link import Link

SECONDS_TO_SAVE = 2.0  # the time that a training gets to write its checkpoint when Blender closes it
USUAL_WORK = 2e6  # samples a second on one core, times the creature's `_size`; a guess until one is measured
FALLS = {
    "tipped": ("tips over", "Widen its stance, or make its head and arms lighter."),
    "sank": ("sinks down", "Make it stronger or lighter."),
    "grounded": ("rests on its body", "Make it stronger, or check that its feet are marked."),
    "strayed": ("turns away", "Check that it faces forwards, and that left and right are alike."),
    "lost": ("loses the motion", "Make it stronger or quicker, or ask for less."),
    "stumbled": ("stumbles", "Every beginner does. If it lasts, make it stronger, or choose a slower gait."),
    "floored": ("stays down", "If it stays stuck, try another seed, make it stronger, or widen its joints' limits."),
    "stalled": ("stalls", "Give it thicker air or a slower pace, or make it lighter."),
    "capsized": ("capsizes", "Every beginner does. If it lasts, check that left and right are alike."),
    "unstable": ("shakes apart", "Merge tiny or very thin bodies, and run the drop test."),
}
_OUTCOMES = {
    "learned": "It has learned the skill",
    "stuck": "It stopped because it is no longer getting better",
    "minutes": "Its time is up",
    "interrupted": "Stopped and saved",
}


def _size(creature: Creature) -> float:
    return len(creature.axes) + 15


def samples_a_second(record: Path, creature: Creature, threads: int) -> tuple[float, bool]:
    """The expected training speed, and whether it was measured on this computer."""
    with suppress(ThewError, ValueError, KeyError, TypeError):
        if (work := float(json.loads(read_text(record))["work"])) > 0:
            return work * threads**0.7 / _size(creature), True
    return USUAL_WORK * threads**0.7 / _size(creature), False


class TrainingClient:
    def __init__(self, python: Path, creature: Creature, speed_record: Path, request: dict[str, Any]) -> None:
        self._speed_record = speed_record
        self.link = Link(python, "train")
        self.outcome = self.problem = ""
        self.stopping = False
        self.newest: tuple[Path, int] | None = None  # its newest policy, and how many there have been
        self.world: list[float] = request["world"]
        self._evolution: dict[str, Any] = request["evolution"]
        self.train(creature, request)

    @property
    def running(self) -> bool:
        return self.link.open

    def train(self, creature: Creature, request: dict[str, Any]) -> None:
        """Start a training. If one is running, its policy is the starting point of the new one."""
        self.creature, self.request, self.folder = creature, request, Path(request["folder"])
        self.progress: dict[str, Any] = {}
        self.known: dict[str, bool] = {}  # of a repertoire's gaits and moves
        self.warm_start = ""  # a sentence that names the run which it started from
        self._first: tuple[float, float] | None = None  # the time and the samples of the first report
        self._rate = 0.0
        self.link.send("train", **request)

    def change_world(self, world: list[float]) -> None:
        if world != self.world:
            self.world = world
            self.link.send("world", world=world)

    def change_evolution(self, evolution: dict[str, Any]) -> None:
        """Only what has been changed is sent, so that a run that is resumed keeps its own."""
        if changes := {name: value for name, value in evolution.items() if value != self._evolution[name]}:
            self._evolution = evolution
            self.link.send("evolve", **changes)

    def stop(self) -> None:
        self.stopping = True
        self.link.send("stop")

    def close(self) -> None:
        self.link.close(SECONDS_TO_SAVE if self.progress else 0)

    def poll(self) -> bool:
        """Handle the server's messages, and return whether there were any."""
        messages = self.link.poll()
        for message in messages:
            if message.kind == "progress" and Path(message["folder"]) == self.folder:
                self.progress, now = message.values, (time.monotonic(), message["row"]["samples"])
                self.known = message["known"]
                self._first = self._first if self._first and now[1] >= self._first[1] else now
                if now[0] - self._first[0] > 3:
                    self._rate = (now[1] - self._first[1]) / (now[0] - self._first[0])
            elif message.kind == "policy":
                self.newest = Path(message["path"]), self.newest[1] + 1 if self.newest else 1
            elif message.kind == "warm":
                self.warm_start = message["text"]
            elif message.kind == "finished":
                falls = (
                    "" if message["fall_rate"] is None else f"; {message['fall_rate']:.0%} of its tests end in a fall"
                )
                self.outcome = f"{_OUTCOMES[message['reason']]}, after {message['samples'] / 1e6:.1f}M samples{falls}."
                self.known = self.known and knowledge(self.folder)
                self.link.close()
                self._note_speed()
                break
            elif message.kind == "failed":
                self.problem = message["text"]
        return bool(messages)

    def falls(self) -> list[tuple[str, float]]:
        """Each way of falling with its share of the falls, commonest first."""
        rates = {name: self.progress.get("row", {}).get(f"ending/{name}", 0.0) for name in FALLS}
        return sorted(((name, r / sum(rates.values())) for name, r in rates.items() if r), key=lambda each: -each[1])

    def warnings(self) -> list[str]:
        if not self.progress:
            return []
        row, falls, found = self.progress["row"], self.falls(), []
        late = row["samples"] > 0.35 * self.progress["usual_samples"]
        if dict(falls).get("unstable", 0) > 0.05:
            found.append(f"The simulation is unstable. {FALLS['unstable'][1]}")
        elif late and falls and row["fall_rate"] > 0.6:
            found.append("By now most creatures stay up, but this one still {}. {}".format(*FALLS[falls[0][0]]))
        elif late and row["score"] < 0.15:
            found.append("It stays up, but hardly does what is asked. Make it stronger or quicker.")
        if self.world != [1, 1, 0]:
            found.append("It is learning in the changed world that the World panel sets.")
        return found

    def _note_speed(self) -> None:
        if self._rate and (self.progress["learner"], self.progress["network"]) == ("ppo", "mlp"):
            with suppress(ThewError):
                work = self._rate * _size(self.creature) / self.request["threads"] ** 0.7
                write_text(self._speed_record, json.dumps({"work": work}))
