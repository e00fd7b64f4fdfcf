"""The engine while it previews: it takes shots from Blender, and streams frames back."""

import numpy as np

from ...solver.creature import Creature
from ...solver.errors import ThewError
from ...solver.posing import Array
from ...solver.schema import from_data
from ...solver.take import Take, save_take
from ...solver.validation import validated
from ..policy import Policy, load_policy
from ..trials import drop_test, hold_test
from .messages import Message
from .performer import Performer
from .serving import Channel
from .shot import Shot, shot_from

FRAMES_AT_A_TIME = 8  # between two looks for new directions


class Player:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._performer: Performer | None = None
        self._trial: Take | None = None
        self._shot: Shot | None = None
        self._revision = self._sent = self._wanted = 0

    def serve(self) -> None:
        orders = {"open": self._open, "shot": self._redirect, "policy": self._swap, "record": self._record}
        while not self._channel.closed:
            end = min(self._wanted, len(self._shot.cues)) if self._shot and self._performer else 0
            if message := self._channel.receive(wait=self._sent >= end):
                self._revision, self._wanted = message["revision"], message["wanted"]
                if message.kind in orders:
                    orders[message.kind](message)
                self._send_frames({})
            elif self._performer and self._sent < end:
                self._send_frames(self._performer.frames(self._sent, min(self._sent + FRAMES_AT_A_TIME, end)))

    def _send_frames(self, frames: dict[str, Array]) -> None:
        first, self._sent = self._sent, self._sent + len(frames.get("root", ()))
        fall = self._performer.fall if self._performer else None
        self._channel.send("frames", frames, first=first, end=self._sent, revision=self._revision, fall=fall)

    def _open(self, message: Message) -> None:
        self._shot, self._sent, self._performer, self._trial = shot_from(message.arrays), 0, None, None
        policy = load_policy(message["policy"]) if message["policy"] else None
        creature = policy.creature if policy else validated(from_data(Creature, message["creature"]))
        if message["trial"]:
            trial = {"drop": drop_test, "hold": hold_test}[message["trial"]](creature)
            self._trial = trial.take
            self._channel.send("opened", verdict=[trial.passed, trial.message])
            self._show_trial()
            return
        self._performer = Performer(creature, policy, self._shot)
        self._channel.send("opened", verdict=None)
        if policy:
            self._describe(policy)

    def _show_trial(self) -> None:
        take, shot, self._sent = self._trial, self._shot, 0
        assert take and shot
        rows = np.minimum(np.searchsorted(take.time, np.arange(len(shot.cues)) / shot.rate), len(take.time) - 1)
        frames = {"root": take.positions[:, 0], "turns": take.rotations, "activations": take.activations}
        self._send_frames({name: values[rows].astype(np.float32) for name, values in frames.items()})

    def _redirect(self, message: Message) -> None:
        self._shot = shot_from(message.arrays, self._shot.grounds if self._shot else None)
        if self._performer is None:
            self._show_trial()
        elif (kept := self._performer.redirect(self._shot)) is not None:
            self._sent = min(self._sent, kept + 1, len(self._shot.cues))

    def _swap(self, message: Message) -> None:
        assert self._performer
        policy = load_policy(message["policy"])
        self._sent = min(self._sent, self._performer.swap(policy, message["frame"]) + 1)
        self._describe(policy)

    def _describe(self, policy: Policy) -> None:
        environment = self._performer.environment if self._performer else None
        assert environment
        arrays = {"mean": policy.mean, "scale": policy.scale}
        for index, (weight, bias) in enumerate(policy.layers):
            arrays |= {f"weight{index}": weight, f"bias{index}": bias}
        self._channel.send(
            "policy",
            arrays,
            task=policy.task.name,
            samples=policy.samples,
            travels=policy.task.orders == "travel",
            turns=policy.task.turning > 0,
            gaits={name: environment.usual_speed(name) for name in environment.gait_names()},
            senses=policy.sense_names,
            actions=policy.action_names,
            layers=len(policy.layers),
        )

    def _record(self, message: Message) -> None:
        try:
            take = self._performer.take() if self._performer else self._trial
            assert take
            save_take(take, message["path"])
            self._channel.send("recorded", path=message["path"], problem="")
        except ThewError as error:
            self._channel.send("recorded", path="", problem=str(error))
