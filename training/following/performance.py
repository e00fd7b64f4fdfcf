"""Performs a keyed shot a step at a time: the script while it keeps its keys, and a fall once it has lost them."""

from collections.abc import Callable

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.runtime import WIDTH
from ...solver.runtime.stepper import Stepper
from ...solver.take import Take
from .falling import Fall
from .player import Player
from .reference import reference_for
from .script import Script, script_for
from .shot import KeyedShot
from .takes import Log

KNOCKED_AWAY, KNOCKED_OVER = 0.5, np.radians(60)  # leg lengths, and a turn, from its keys: the Assist then lets go

Steering = Callable[[Player, int], None]  # changes a step's inputs after they are cued

_kept: list[Stepper] = []


def follow(shot: KeyedShot) -> Take:
    performance = Performance(shot, script_for(shot, reference_for(shot)))
    for _ in range(len(performance.script)):
        performance.step()
    return performance.log.take()


def _stepper_for(creature: Creature) -> Stepper:
    """Most edits leave the body as it was, so the last batch is used again."""
    if not (_kept and _kept[0].creature == creature):
        _kept[:] = [Stepper(creature, WIDTH, 1, True)]
    return _kept[0]


class Performance:
    def __init__(self, shot: KeyedShot, script: Script) -> None:
        self.script, self._player = (
            script,
            Player(script, shot.world, _stepper_for(shot.padded(script.reference.creature))),
        )
        self._player.start()
        self.log = Log(shot, self._player)
        self.log.note_row()
        self._down = False
        self._fall: Fall | None = None

    def step(self, steering: Steering | None = None) -> None:
        player, script, log, step = self._player, self.script, self.log, len(self.log.falling)
        on_keys, limp = script.on_keys[step, 0], bool(script.limp[step])
        if on_keys and step and not script.on_keys[step - 1, 0]:  # unseen, as none of the simulation shows now
            player.put_on_keys(step, script.on_keys[step, player.stepper.creature.axis_bodies])
            self._down = False
        player.cue(step)
        if script.may_fall[step] and not (self._down or limp or on_keys):
            gap, tilt = player.errors[0, :3, 0], player.errors[0, 6:9, 0]
            self._down = bool(gap @ gap > KNOCKED_AWAY**2 or tilt @ tilt > KNOCKED_OVER**2)
            log.knocked = step if self._down and log.knocked is None else log.knocked
        if self._down or (limp and script.protect[step]):
            self._fall = self._fall or Fall(player, float(script.protect[step]))
            self._fall.act()
            player.hold_assist_to(0.0, step)
        else:
            self._fall = None
            if steering and not limp:
                steering(player, step)
        log.falling.append(self._down or limp)
        for _ in range(script.reference.substeps // log.stride):
            player.stepper.step(log.stride)
            log.note_row()
            if player.stepper.failed[0]:
                frame = log.shot.frame_at(step * script.reference.motion.step)
                raise ThewError(f"the body came apart at frame {frame}; look there for a jump in the keys or the set")
