"""Onto controls: where they cannot reach the take, try ever stronger remedies, and keep the mildest that helps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...solver.posing import Array, ancestry
from .controls import Controls
from .curves import Curve
from .options import listed
from .scheme import Rig, Scheme, direct_scheme, solve
from .steps import Steps, within

CLOSE = 0.002  # heights; farther off, more bones are keyed
ACCEPTABLE = 0.007  # farther off, the way the rig works is changed for this action
HELPS = 0.8  # a remedy is kept if it leaves less than this share of the error
TRIAL_FRAMES = 12
MOST_ROUNDS = 3

_UNLOCKED = "Locked channels had to be keyed on {}"
_SPARES = "Bones without a control shape had to be keyed: {}"
_POLE_ANGLES = "The poles cannot suit these limbs, so their IK pole angles are keyed: {}"
_SWITCHED = "The controls in use cannot reach the take, so this action throws these switches: {}"
_CHAINS_OFF = "IK cannot reach the take, so this action turns it off, and keys the chain, on {}"
_DIRECT = "No control reaches these bones, so this action keys them and turns their constraints off: {}"


@dataclass(frozen=True)
class Remedy:
    above: float  # the error from which it is worth its price
    scheme: Scheme
    message: str = ""
    names: tuple[str, ...] = ()


class Ladder:
    def __init__(self, rig: Rig, controls: Controls) -> None:
        self.rig, self.controls = rig, controls
        self.scheme = controls.first
        self._kept: list[Remedy] = []
        self._ancestry = ancestry(rig.bodies.creature)

    def try_out(self, wanted: Array) -> Steps[Array]:
        """Settle the scheme on a few frames, and return those."""
        trial = np.unique(np.linspace(0, len(wanted) - 1, TRIAL_FRAMES).round().astype(int))
        yield from self._climb(wanted[trial])
        return trial

    def solve(self, wanted: Array) -> Steps[list[Curve]]:
        """If the whole take shows frames worse than those tried, they join them and it starts again."""
        trial = yield from within(0, 0.1, self.try_out(wanted))
        done = 0.1
        for count in range(MOST_ROUNDS):
            curves, errors = yield from within(done, 0.15 * done + 0.85, solve(self.rig, self.scheme, wanted))
            done = 0.15 * done + 0.85
            assert errors is not None
            worst = np.setdiff1d(errors.argmax(0)[errors.max(0) > ACCEPTABLE], trial)
            if not len(worst) or count == MOST_ROUNDS - 1:
                break
            trial, kept = np.union1d(trial, worst), len(self._kept)
            yield from within(done, done, self._climb(wanted[trial]))
            if len(self._kept) == kept:
                break
        return curves

    def messages(self, curves: list[Curve]) -> list[str]:
        moving = {curve.bone for curve in curves if curve.moves}
        names: dict[str, dict[str, None]] = {}
        for remedy in self._kept:
            used = [name for name in remedy.names if remedy.above == ACCEPTABLE or name in moving]
            names.setdefault(remedy.message, {}).update(dict.fromkeys(used))
        return [message.format(listed(list(each))) for message, each in names.items() if message and each]

    def _climb(self, wanted: Array) -> Steps[None]:
        """From the trunk outwards, since a body that is off puts all those beyond it off."""
        errors = yield from self._errors(self.scheme, wanted)
        waiting = {body: self._remedies(body) for body in set(self.rig.bodies.bodies.tolist())}
        while failing := [body for body in sorted(waiting) if errors[body] > CLOSE]:
            tries = {}
            for body in (body for body in failing if self._ancestry[body, failing].sum() == 1):
                remedy = next((each for each in waiting[body] if errors[body] > each.above and each.names), None)
                if remedy:
                    tries[body] = remedy
                else:
                    del waiting[body]
            while tries:
                scheme = self.scheme
                for remedy in tries.values():
                    scheme |= remedy.scheme
                after = yield from within(0, 0, self._errors(scheme, wanted))
                helped = {body: tries[body] for body in tries if after[body] < max(HELPS * errors[body], CLOSE)}
                if len(helped) == len(tries):
                    self.scheme, errors = scheme, after
                    self._kept += helped.values()
                    break
                tries = helped
            yield 1 - len(failing) / len(errors)

    def _errors(self, scheme: Scheme, wanted: Array) -> Steps[Array]:
        _, errors = yield from within(0, 0, solve(self.rig, scheme, wanted))
        assert errors is not None
        worst = np.zeros(len(self._ancestry))
        np.maximum.at(worst, self.rig.bodies.bodies, np.nan_to_num(errors, nan=np.inf).max(0))
        return worst

    def _remedies(self, body: int) -> Iterator[Remedy]:
        bodies, spares = self.rig.bodies, self.controls.spares
        indices = np.flatnonzero(bodies.bodies == body).tolist()
        own = {name for name, follower in spares.items() if follower.anchor in indices}
        own.update(bodies.names[index] for index in indices)
        chains = [link for link in self.rig.wiring.links if link.is_chain and own.intersection(link.bones)]
        limb = {name: spares[name] for name in spares if name in own or any(name in link.bones for link in chains)}

        first = self.controls.first.followers
        locked = {name: limb[name] for name in limb if name in first and first[name].freedom != limb[name].freedom}
        more = {name: limb[name] for name in limb if name not in self.scheme.followers}
        yield Remedy(CLOSE, Scheme(more), _SPARES, tuple(more))
        yield Remedy(ACCEPTABLE / 2, Scheme(locked), _UNLOCKED, tuple(locked))

        direct = direct_scheme(self.rig, indices)
        copying = (link for link in self.rig.wiring.links if link.kind in ("COPY_ROTATION", "COPY_TRANSFORMS"))
        copies = {link.owner: link for link in copying if link.owner in direct.followers and link.local and link.target}
        yield Remedy(CLOSE, Scheme({name: direct.followers[name] for name in copies}, copies=copies), "", tuple(copies))

        placed = [swivel.link for swivel in self.scheme.poles.values()]
        swivels = [each for each in self.controls.swivels if each.link in chains and each.link not in placed]
        angles = {swivel.link.path: swivel for swivel in swivels if swivel.link.live}
        owners = tuple(swivel.link.owner for swivel in angles.values())
        yield Remedy(CLOSE, Scheme(more, pole_angles=angles), _POLE_ANGLES, owners)

        upstream = self.rig.wiring.upstream(bodies.names[index] for index in indices)
        for switch in self.rig.wiring.switches:
            if switch.two_way and switch.bones & upstream and switch.path not in self.scheme.settings:
                thrown = Scheme(settings={switch.path: float(switch.value < 0.5)})
                yield Remedy(ACCEPTABLE, thrown, _SWITCHED, (switch.name,))

        live = [link for link in chains if link.live and link.off]
        released = Scheme(more | locked, settings=dict(link.off for link in live if link.off))
        yield Remedy(ACCEPTABLE, released, _CHAINS_OFF, tuple(link.owner for link in live))
        yield Remedy(ACCEPTABLE, direct, _DIRECT, tuple(bodies.names[i] for i in indices))
