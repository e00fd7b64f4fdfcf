"""The preview server: simulates the shot that Blender sends, and streams the frames back."""

from pathlib import Path

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.validation import validated
from ...solver.errors import ThewError
from ...solver.files.schema import from_data
from ...solver.mechanics.posing import Array
from ...solver.take import Take, save_take
from ..evaluation.trials import drop_test, hold_test
from ..performing.beats.previewing import BeatPerformer
from ..performing.performer import Performer
from ..performing.recasting import on_edited
from ..performing.shot import Shot, shot_from
from ..runs.file_names import GENERATION_NAME
from ..runs.generation import Generation, load_generation
from ..runs.policy import Policy, load_policy
from ..runs.repertoire import load_moves
from ..tasks.sense_names import axis_names
from .channel import Channel
from .messages import Message

FRAMES_AT_A_TIME = 8  # simulated between two checks for new messages
MOST_GHOSTS = 6  # of a generation; each costs as much as the champion


class PreviewServer:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._performer: Performer | None = None
        self._members: list[Performer] = []  # of its generation, in the same shot
        self._edited: Creature | None = None  # to play policies on, in place of their own
        self._trial: Take | None = None
        self._shot: Shot | None = None
        self._revision = self._sent = self._wanted = 0

    def serve(self) -> None:
        handlers = {"open": self._open, "shot": self._redirect, "policy": self._swap, "record": self._record}
        while not self._channel.closed:
            end = min(self._wanted, len(self._shot.cues)) if self._shot and self._performer else 0
            if message := self._channel.receive(wait=self._sent >= end):
                self._revision, self._wanted = message["revision"], message["wanted"]
                if message.kind in handlers:
                    handlers[message.kind](message)
                self._send_frames({})
            elif self._performer and self._sent < end:
                self._send_frames(self._frames(self._performer, self._sent, min(self._sent + FRAMES_AT_A_TIME, end)))

    def _frames(self, performer: Performer, first: int, end: int) -> dict[str, Array]:
        frames = performer.frames(first, end)
        if self._members:
            roots, turns = zip(*(member.poses(first, end) for member in self._members), strict=True)
            frames |= {"member_roots": np.stack(roots, 1, dtype="f4"), "member_turns": np.stack(turns, 1, dtype="f4")}
        return frames

    def _send_frames(self, frames: dict[str, Array]) -> None:
        first, self._sent = self._sent, self._sent + len(frames.get("root", ()))
        fall = self._performer.fall if self._performer else None
        beats = self._performer.report if isinstance(self._performer, BeatPerformer) else {}
        self._channel.send(
            "frames", frames, first=first, end=self._sent, beats=beats, revision=self._revision, fall=fall
        )

    def _open(self, message: Message) -> None:
        self._shot, self._sent = shot_from(message.arrays), 0
        self._performer, self._members, self._trial = None, [], None
        creature = self._edited = message["creature"] and validated(from_data(Creature, message["creature"]))
        if message["policy"]:
            self._swap(message)
            return
        if message["trial"]:
            trial = {"drop": drop_test, "hold": hold_test}[message["trial"]](creature)
            self._trial = trial.take
            self._channel.send("judged", verdict=[trial.passed, trial.message])
            self._show_trial()
        else:
            self._performer = Performer(creature, None, self._shot)

    def _show_trial(self) -> None:
        take, shot, self._sent = self._trial, self._shot, 0
        assert take and shot
        rows = np.minimum(np.searchsorted(take.time, np.arange(len(shot.cues)) / shot.rate), len(take.time) - 1)
        frames = {"root": take.positions[:, 0], "turns": take.rotations, "activations": take.activations}
        self._send_frames({name: values[rows].astype(np.float32) for name, values in frames.items()})

    def _redirect(self, message: Message) -> None:
        self._shot = shot_from(message.arrays, self._shot)
        for member in self._members:
            member.redirect(self._shot)
        if self._performer is None:
            self._show_trial()
        elif (kept := self._performer.redirect(self._shot)) is not None:
            self._sent = min(self._sent, kept + 1, len(self._shot.cues))

    def _swap(self, message: Message) -> None:
        assert self._shot
        policy, beside = load_policy(message["policy"]), Path(message["policy"]).with_name(GENERATION_NAME)
        generation = load_generation(beside) if message["generation"] and beside.exists() else None
        if generation and generation.champion.creature != policy.creature:  # the file is another run's
            generation = None
        policy = self._cast(generation.champion if generation else policy)
        moves = {name: self._cast(move) for name, move in load_moves(message["policy"]).items()}
        if isinstance(self._performer, BeatPerformer):
            self._performer.moves = moves
        if self._performer:
            self._sent = min(self._sent, self._performer.swap(policy, message["frame"]) + 1)
        else:
            self._performer = BeatPerformer(policy, moves, self._shot)
        members = generation.members if generation else ()
        ranks = np.linspace(0, len(members) - 1, min(len(members), MOST_GHOSTS)).round().astype(int).tolist()
        if ranks or self._members:
            self._sent = 0  # ghosts always come and go for the whole shot
        self._members = [Performer(policy.creature, self._cast(members[rank]), self._shot) for rank in ranks]
        self._describe(policy, generation, ranks, evolved=beside.exists())

    def _cast(self, policy: Policy) -> Policy:
        return on_edited(policy, self._edited) if self._edited else policy

    def _describe(self, policy: Policy, generation: Generation | None, ranks: list[int], evolved: bool) -> None:
        environment = self._performer.environment if self._performer else None
        assert environment
        task, wiring, leg = policy.task, policy.network.wiring(), policy.creature.length_scale
        self._channel.send(
            "policy",
            {"sources": wiring.sources, "targets": wiring.targets, "weights": wiring.weights},
            task=task.name,
            directions=environment.orders.directions,
            starts_anyhow=environment.orders.starts_anyhow and not environment.ground.tilted,
            starts_lying=environment.orders.starts_lying,
            control=task.control,
            samples=policy.samples,
            turns=task.turning > 0,
            own_ground=environment.ground.tilted,
            jumps={
                "height": [each * leg for each in task.heights],
                "distance": [each * leg for each in task.distances],
            },
            clip=environment.clip,
            gaits=environment.context.usual_speeds(),
            senses=policy.sense_names,
            axes=axis_names(policy.creature),
            actions=policy.action_names,
            columns=[(column.title, column.size) for column in wiring.columns],
            evolved=evolved,
            generation=generation.number if generation else None,
            scores=[generation.scores[rank] for rank in ranks] if generation else [],
        )

    def _record(self, message: Message) -> None:
        try:
            take = self._performer.take() if self._performer else self._trial
            assert take
            save_take(take, message["path"])
            self._channel.send("recorded", path=message["path"], problem="")
        except ThewError as error:
            self._channel.send("recorded", path="", problem=str(error))
