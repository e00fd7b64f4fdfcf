"""Onto controls: where they cannot reach the take, try ever stronger remedies, and keep the mildest that helps."""

from collections.abc import Iterator

import numpy as np

from ...solver.errors import listed
from ...solver.mechanics.posing import Array, ancestry
from .controls import Controls
from .curves import Curve
from .head_start import solve_like
from .scheme import Rig, Scheme, direct_scheme
from .solving import Solution, solve
from .steps import Steps, within

CLOSE = 0.002  # heights; farther off, more bones are keyed
ACCEPTABLE = 0.009  # farther off, the way the rig works is changed for this action
HELPS = 0.8  # a remedy is kept if it leaves less than this share of the error
TRIAL_FRAMES = 12
MOST_ROUNDS = 3


class Ladder:
    def __init__(self, rig: Rig, controls: Controls) -> None:
        self.rig, self.controls = rig, controls
        self.scheme = controls.first
        self._errors = np.zeros(len(rig.bodies.names))  # of the simulated bones, with the scheme as it is
        self._sample: Solution  # of that scheme, on the frames that were tried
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
            solving = solve_like(self.rig, self.scheme, wanted, self._sample)
            solution = yield from within(done, 0.15 * done + 0.85, solving)
            done, errors = 0.15 * done + 0.85, solution.errors(self.rig)
            worst = np.setdiff1d(errors.argmax(0)[errors.max(0) > ACCEPTABLE], trial)
            if not len(worst) or count == MOST_ROUNDS - 1:
                break
            trial, before = np.union1d(trial, worst), self.scheme
            yield from within(done, done, self._climb(wanted[trial]))
            if self.scheme is before:
                break
        return solution.curves

    def messages(self, curves: list[Curve]) -> list[str]:
        scheme, first, wiring = self.scheme, self.controls.first.followers, self.rig.wiring
        moving = {curve.bone for curve in curves if curve.moves}
        off = [link for link in wiring.links if scheme.turns_off(link)]
        direct = [link.owner for link in off if not link.is_chain]
        added = [name for name in scheme.followers if name not in first and name not in direct]
        found = {
            "Bones without a control shape had to be keyed": [name for name in added if name in moving],
            "Locked channels had to be keyed on": [
                name for name in first if scheme.followers[name].freedom != first[name].freedom and name not in direct
            ],
            "The poles cannot suit these limbs, so their IK pole angles are keyed": [
                swivel.link.owner for swivel in scheme.pole_angles.values() if swivel.link not in off
            ],
            "The take bends these IK chains past their axis locks or limits, so this action lifts those": [
                link.owner
                for link in wiring.links
                if link.is_chain and link not in off and scheme.settings.keys() & wiring.ik_restraints(link.bones)
            ],
            "The controls in use cannot reach the take, so this action throws these switches": [
                switch.name for switch in wiring.switches if switch.path in scheme.settings
            ],
            "IK cannot reach the take, so this action turns it off on": [link.owner for link in off if link.is_chain],
            "No control reaches these bones, so this action keys them and turns their constraints off": direct,
        }
        return [f"{message}: {listed(list(dict.fromkeys(names)))}" for message, names in found.items() if names]

    def _climb(self, wanted: Array) -> Steps[None]:
        """From the trunk outwards, since a body that is off puts all those beyond it off."""
        self._sample, self._errors = yield from self._tried(self.scheme, wanted)
        errors = self._by_body(self._errors)
        waiting = {body: self._remedies(body) for body in set(self.rig.bodies.bodies.tolist())}
        while failing := [body for body in sorted(waiting) if errors[body] > CLOSE]:
            tries = {}
            for body in (body for body in failing if self._ancestry[body, failing].sum() == 1):
                worthwhile = (remedy for above, remedy in waiting[body] if errors[body] > above)
                if remedy := next((each for each in worthwhile if not self.scheme.includes(each)), None):
                    tries[body] = remedy
                else:
                    del waiting[body]
            while tries:
                scheme = self.scheme
                for remedy in tries.values():
                    scheme |= remedy
                sample, tried = yield from self._tried(scheme, wanted)
                after = self._by_body(tried)
                helped = {body: tries[body] for body in tries if after[body] < max(HELPS * errors[body], CLOSE)}
                if len(helped) == len(tries):
                    self.scheme, self._sample, self._errors, errors = scheme, sample, tried, after
                    break
                tries = helped

    def _tried(self, scheme: Scheme, wanted: Array) -> Steps[tuple[Solution, Array]]:
        solution = yield from within(0, 0, solve(self.rig, scheme, wanted))
        return solution, np.nan_to_num(solution.errors(self.rig), nan=np.inf).max(0)

    def _by_body(self, errors: Array) -> Array:
        worst = np.zeros(len(self._ancestry))
        np.maximum.at(worst, self.rig.bodies.bodies, errors)
        return worst

    def _remedies(self, body: int) -> Iterator[tuple[float, Scheme]]:
        """Mildest first, each with the error from which it is worth its price."""
        bodies, wiring, spares = self.rig.bodies, self.rig.wiring, self.controls.spares
        indices = np.flatnonzero((bodies.bodies == body) & (self._errors > CLOSE)).tolist()
        names = [bodies.names[index] for index in indices]
        own = {*names, *(name for name, follower in spares.items() if follower.anchor in indices)}
        chains = [link for link in wiring.links if link.is_chain and link.live and own.intersection(link.bones)]
        limb = {name: spares[name] for name in spares if name in own or any(name in link.bones for link in chains)}

        more = Scheme({name: limb[name] for name in limb if name not in self.scheme.followers})
        yield CLOSE, more
        yield ACCEPTABLE / 2, Scheme({name: limb[name] for name in limb if name not in more.followers})

        copying = (link for link in wiring.links if link.kind in ("COPY_ROTATION", "COPY_TRANSFORMS"))
        copies = {
            link.owner: link for link in copying if link.owner in names and link.local and link.target and not link.adds
        }
        themselves = direct_scheme(self.rig, indices).followers
        yield CLOSE, Scheme({name: themselves[name] for name in copies}, copies=copies)

        placed = [swivel.link for swivel in self.scheme.poles.values()]
        swivels = (each for each in self.controls.swivels if each.link in chains and each.link not in placed)
        angles = Scheme(pole_angles={swivel.link.path: swivel for swivel in swivels})
        gaps = Scheme(gaps={gap.link.path: gap for gap in self.controls.gaps if gap.link in chains})
        restraints = wiring.ik_restraints(name for link in chains for name in link.bones)
        lifted = Scheme(settings=dict.fromkeys(restraints, 0.0))
        # These faults hide one another, so each cure is also tried with those before it.
        for above, cure, earlier in ((CLOSE, angles, more), (CLOSE, gaps, angles), (ACCEPTABLE, lifted, angles | gaps)):
            if not self.scheme.includes(cure):
                yield above, more | cure
                yield above, more | earlier | cure

        upstream = wiring.upstream(names)
        for switch in wiring.switches:
            blends = len(switch.bones) > 1 or not switch.bones.isdisjoint(limb)  # and is not a mere choice of parent
            if switch.two_way and blends and switch.bones & upstream:
                yield ACCEPTABLE, Scheme(settings={switch.path: float(switch.value < 0.5)})

        if chains:
            yield ACCEPTABLE, Scheme(limb, settings=dict(link.off for link in chains if link.off))
        # The body's other bones may hang on the far ones, so if keying those alone does not help, all are keyed.
        for off in (self._errors > ACCEPTABLE, True):
            yield ACCEPTABLE, direct_scheme(self.rig, np.flatnonzero((bodies.bodies == body) & off).tolist())
