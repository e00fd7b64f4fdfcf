"""The follow server: performs the newest keys that Blender has sent, and sends back the result."""

import time

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.schema import from_data
from ...solver.mechanics.interpolation import interpolated, interpolated_rotations
from ...solver.take import Take, save_take
from ..following.performance import follow
from ..following.shot import shot_from
from ..following.solving import solve
from ..following.takes import Log
from .channel import Channel
from .messages import Message

PROGRESS_SECONDS = 0.5


class _OvertakenError(Exception):
    """Newer keys have come."""


class FollowServer:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._waiting = channel, list[Message]()
        self._creature: Creature | None = None
        self._take: Take | None = None

    def serve(self) -> None:
        while not self._channel.closed:
            self._collect(wait=not self._waiting)
            message = self._waiting.pop(0) if self._waiting else None
            if message and message.kind == "shot" and message["creature"]:
                self._creature = from_data(Creature, message["creature"])
            try:
                if message and message.kind == "shot" and not self._is_overtaken():
                    self._perform(message)
                elif message and message.kind == "record" and self._take:
                    save_take(self._take, message["path"])
                    self._channel.send("recorded")
            except ThewError as error:
                self._channel.send("refused", text=str(error), revision=message and message["revision"])
            except _OvertakenError:
                pass

    def _collect(self, wait: bool = False) -> None:
        while message := self._channel.receive(wait):
            self._waiting.append(message)
            wait = False

    def _is_overtaken(self) -> bool:
        return any(each.kind == "shot" for each in self._waiting)

    def _perform(self, message: Message) -> None:
        assert self._creature
        shot, told = shot_from(self._creature, message.values, message.arrays), time.monotonic()
        frames = shot.times[shot.plan.lead :]

        def on_progress(share: float, so_far: Log) -> bool:
            nonlocal told
            self._collect()
            if self._is_overtaken():
                raise _OvertakenError
            if time.monotonic() - told > PROGRESS_SECONDS and share:
                told, (root, turns) = time.monotonic(), so_far.poses(frames)
                arrays = {"root": root, "turns": turns, "sizes": so_far.assist(frames)[:, None]}
                self._channel.send("solving", arrays, share=share, revision=message["revision"])
            return any(each.kind == "stop" for each in self._waiting)

        self._take = None
        take = self._take = solve(shot, message["seed"], on_progress) if message["solve"] else follow(shot)
        assert take.followed
        places, followed = np.interp(frames - frames[0], take.time, np.arange(len(take.time))), take.followed
        arrays = {"root": take.positions[:, 0], "wrenches": followed.wrenches, "sizes": followed.sizes}
        arrays = {name: interpolated(values, places) for name, values in arrays.items()}
        arrays["turns"] = interpolated_rotations(take.rotations, places)
        arrays |= {f"prop {name}": interpolated(poses, places) for name, poses in take.props.items()}
        said = {"lines": followed.lines(departure=False), "impossible": followed.account.impossible}
        self._channel.send("followed", arrays, revision=message["revision"], **said)
