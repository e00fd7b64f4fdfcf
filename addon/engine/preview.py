"""Blender's client of the preview server: sends it the shot, and keeps the frames that come back."""

from pathlib import Path
from typing import Any

import numpy as np

from ...solver.body.creature import Creature
from ...solver.files.schema import to_data
from ...solver.mechanics.posing import Array
from ...training.live.messages import Message
from ...training.performing.shot import Shot
from .link import Link

_standing_by: list[tuple[Path, Link]] = []


def stand_by(python: Path | None) -> None:
    """Start a server that the next preview need not wait for; with None, only end the one that is waiting."""
    while _standing_by:
        _standing_by.pop()[1].close()
    if python:
        _standing_by.append((python, Link(python, "stand-by")))


def _server(python: Path) -> Link:
    if _standing_by and _standing_by[0][0] == python and _standing_by[0][1].child.process.poll() is None:
        return _standing_by.pop()[1]
    return Link(python, "play")


class PreviewClient:
    """Plays a policy, or else a `trial` ("drop" or "hold"), or else a ragdoll. Frames count from zero.

    A policy plays on its own creature, unless the one given is `edited` from that.
    """

    def __init__(
        self, python: Path, creature: Creature, shot: Shot, policy: Path | None, trial: str = "", edited: bool = False
    ) -> None:
        self.creature, self.shot, self.policy, self.trial, self.edited = creature, shot, policy, trial, edited
        self.generation = False  # play the champion of the generation that lies beside the policy, among its members
        self.frames: list[dict[str, Array]] = []  # past `ready` they are stale, but better to show than nothing
        self.about: Message | None = None  # the policy
        self.verdict: tuple[bool, str] | None = None  # of the trial
        self.fall: tuple[float, str] | None = None
        self.beats: dict[str, Any] = {}  # the frames of each, the faults, and why they were refused
        self.takes: list[Path] = []
        self._revision, self._wanted = 0, len(shot.cues)
        self.start_engine(python)

    def start_engine(self, python: Path) -> None:
        """Start or restart the server. The same shot gives the same frames again."""
        self.link = _server(python)
        self.ready, self.recording, self.problem = 0, False, ""
        creature = None if self.policy and not self.edited else to_data(self.creature)
        playing = {"policy": self.policy and str(self.policy), "generation": self.generation}
        self._send("open", self.shot.arrays(), creature=creature, trial=self.trial, **playing)

    def direct(self, shot: Shot) -> None:
        frame = 0 if shot.start is not self.shot.start else self.shot.first_difference(shot)
        if frame is not None:
            self.ready = min(self.ready, frame)
            self._send("shot", shot.arrays(self.shot))
            self.shot = shot

    def swap(self, policy: Path, frame: int) -> None:
        self.policy, self.ready = policy, min(self.ready, frame)
        self._send("policy", policy=str(policy), generation=self.generation, frame=frame)

    def want(self, frames: int) -> None:
        if frames != self._wanted:
            self._wanted = frames
            self.link.send("want", revision=self._revision, wanted=frames)

    def record(self, path: Path) -> None:
        self.recording, self.problem = True, ""
        self._send("record", path=str(path))

    def frame(self, number: int) -> dict[str, Array] | None:
        return self.frames[max(min(number, len(self.frames) - 1), 0)] if self.frames else None

    def poll(self) -> bool:
        """Handle the server's messages, and return whether there were any."""
        messages = self.link.poll()
        for message in messages:
            if message.kind == "frames":
                self._keep(message)
            elif message.kind == "judged":
                self.verdict = message["verdict"]
            elif message.kind == "policy":
                self.about = message
            elif message.kind == "recorded":
                self.recording, self.problem = False, message["problem"]
                self.takes += [Path(message["path"])] if message["path"] else []
            elif message.kind == "failed":
                self.recording, self.problem = False, message["text"]
        return bool(messages)

    def _keep(self, message: Message) -> None:
        first, end, columns = message["first"], message["end"], message.arrays
        if columns:
            self.frames[first:end] = [
                {name: np.asarray(c[i]) for name, c in columns.items()} for i in range(end - first)
            ]
        if message["revision"] == self._revision:
            self.ready, self.fall, self.beats = end, message["fall"], message["beats"]

    def _send(self, kind: str, arrays: dict[str, Array] | None = None, **values: Any) -> None:
        self._revision += 1
        self.link.send(kind, arrays, revision=self._revision, wanted=self._wanted, **values)
