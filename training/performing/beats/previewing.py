"""The preview's performer of beats. It searches for the whole take when the first frame is asked for."""

from contextlib import suppress
from typing import Any

import numpy as np

from ....solver.errors import ThewError
from ....solver.mechanics.interpolation import interpolated, interpolated_rotations
from ....solver.mechanics.posing import Array
from ....solver.take import Take
from ...runs.policy import Policy
from ...runs.repertoire import Repertoire
from ..performer import Performer
from ..shot import Shot
from .search import Played, Search


class BeatPerformer(Performer):
    """Beats that are refused leave it standing, as the shot's cues have it."""

    def __init__(self, policy: Policy, moves: dict[str, Policy], shot: Shot) -> None:
        super().__init__(policy.creature, policy, shot)
        self.moves, self._problem = moves, ""
        self._search: Search | None = None
        self._played: Played | None = None

    @property
    def fall(self) -> tuple[float, str] | None:
        return self._played.take.fall if self._played else super().fall

    @property
    def report(self) -> dict[str, Any]:
        played = self._played
        return {
            "frames": played.frames if played else [],
            "faults": played.faults if played else [],
            "problem": self._problem,
        }

    def redirect(self, shot: Shot) -> int | None:
        had_beats, kept = bool(self.shot.script), super().redirect(shot)
        if kept is None or not (had_beats or shot.script):
            return kept
        search, self._search, self._played, self._problem = self._search, None, None, ""
        if search and shot.script and kept >= 0:
            with suppress(ThewError):  # it is said when the search begins again
                search.redirect(shot, kept)
                self._search = search
                return kept - 1
        return -1

    def swap(self, policy: Policy, frame: int) -> int:
        self._search, self._played, self._problem = None, None, ""
        return super().swap(policy, 0 if self.shot.script else frame)

    def frames(self, first: int, end: int) -> dict[str, Array]:
        if not (played := self._performed()):
            return super().frames(first, end)
        take = played.take
        rows = np.interp(np.arange(first, end) / self.shot.rate, take.time, np.arange(len(take.time)))
        frames = {"root": interpolated(take.positions[:, 0], rows), "activations": interpolated(take.activations, rows)}
        near = np.minimum(rows.astype(int), len(take.time) - 2)
        frames["turns"] = np.array(
            [
                interpolated_rotations(take.rotations[row : row + 2], np.array([at - row]))[0]
                for row, at in zip(near, rows, strict=True)
            ]
        )
        frames["units"] = np.zeros((end - first, 0))  # several networks take turns, so none is drawn
        if take.props:
            frames["props"] = np.stack(list(take.props.values()), 1)[rows.round().astype(int)]
        return {name: values.astype(np.float32) for name, values in frames.items()}

    def take(self) -> Take:
        if played := self._performed():
            return played.take
        if self._problem:
            raise ThewError(self._problem)
        return super().take()

    def _performed(self) -> Played | None:
        if self.shot.script and self.policy and not (self._played or self._problem):
            try:
                self._search = self._search or Search(Repertoire(self.policy, self.moves), self.shot)
                self._played = self._search.run()
            except ThewError as error:
                self._problem = str(error)
        return self._played
