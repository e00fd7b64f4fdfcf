"""Blender's client of the follow server: sends it the keys, and keeps the frames that come back."""

from pathlib import Path

import numpy as np

from ...solver.files.schema import to_data
from ...solver.mechanics.posing import Array
from ...training.following.shot import KeyedShot
from .link import Link


class FollowClient:
    def __init__(self, python: Path) -> None:
        self.link = Link(python, "follow")
        self.shot: KeyedShot | None = None
        self.frames: dict[str, Array] = {}  # a row for each frame. While it is `pending` they are stale
        self.lines, self.impossible, self.problem = list[str](), list[str](), ""
        self.pending = self.recording = False
        self.solved: float | None = None  # the share of a search that is running
        self._revision = 0

    def perform(self, shot: KeyedShot, solve: bool = False, seed: int = 0) -> None:
        """The same shot is performed only once, unless it is to be solved."""
        old = self.shot
        same_body = old is not None and old.creature is shot.creature
        if old and same_body and not solve and old.plan == shot.plan and _same(old.arrays(), shot.arrays()):
            return
        self.shot, self.pending, self.solved, self.problem = shot, self.link.open, 0.0 if solve else None, ""
        self._revision += 1
        asked = {"creature": None if same_body else to_data(shot.creature), "solve": solve, "seed": seed}
        self.link.send("shot", shot.arrays(), revision=self._revision, **asked, **shot.values())

    def stop_solving(self) -> None:
        self.link.send("stop", revision=self._revision)

    def record(self, path: Path) -> None:
        self.recording = self.link.open
        self.link.send("record", path=str(path), revision=self._revision)

    def poll(self) -> bool:
        """Handle the server's messages, and return whether there were any."""
        messages = self.link.poll()
        for message in messages:
            newest = message.values.get("revision", self._revision) == self._revision
            if message.kind == "followed":
                self.frames, self.lines, self.impossible = message.arrays, message["lines"], message["impossible"]
            elif message.kind == "solving" and newest:
                self.solved = message["share"]
                for name, rows in message.arrays.items():
                    if name in self.frames:  # the best so far, in place of the plain follow's
                        self.frames[name][: len(rows), : rows.shape[1]] = rows[: len(self.frames[name])]
            elif message.kind in ("refused", "failed") and newest:
                self.problem = message["text"]
            if message.kind != "solving" and newest:
                self.pending, self.recording, self.solved = False, False, None
        return bool(messages)


def _same(one: dict[str, Array], other: dict[str, Array]) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)
