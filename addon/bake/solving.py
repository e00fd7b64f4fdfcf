"""Solving a scheme gives the curves of its followers."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from .curves import Curve
from .scheme import GROUND, Rig, Scheme
from .skeleton import AT_REST, Basis, Freedom, inverted
from .steps import Steps, within

MOST_PASSES = 8
SETTLED, NEGLIGIBLE = 5e-4, 1e-4  # heights


@dataclass(frozen=True)
class Guess:
    """What to expect of the rig before it has been played."""

    effects: dict[str, Array] = field(default_factory=dict)  # that constraints add to a bone, in its own space
    poses: dict[str, Array] = field(default_factory=dict)  # of bones, whatever their parents do
    bases: dict[str, Basis] = field(default_factory=dict)  # of followers that need no solving


@dataclass(frozen=True)
class Solution:
    wanted: Array
    curves: list[Curve]
    bases: dict[str, Basis]
    seen: dict[str | None, Array]  # the matrices of some bones, unless the rig did not have to be played
    effects: dict[str, Array]

    def errors(self, rig: Rig) -> Array:
        """(frames, simulated bones)"""
        return rig.bodies.errors(np.stack([self.seen[name] for name in rig.bodies.names], 1), self.wanted[:, :GROUND])


def solve(rig: Rig, scheme: Scheme, wanted: Array, guess: Guess = Guess()) -> Steps[Solution]:
    """A control's parent is often a mechanism that other controls move. So the rig is played, what its constraints
    did is noted, and the controls are solved again with that in mind, until nothing changes.
    """
    skeleton, aimed_at = rig.skeleton, across_gaps(scheme, wanted)
    goals, settings = goals_of(scheme, aimed_at), scheme.setting_curves()
    if rig.wiring.is_plain(set(skeleton.names)):
        bases = skeleton.reach(goals)
        return Solution(wanted, rig.posed_curves(bases) + settings, bases, {}, {})
    pushed = _constrained(rig, scheme)
    parents = {parent for name in pushed if (parent := skeleton.parent[name])}
    poles = {swivel.link.pole for swivel in scheme.pole_angles.values() if swivel.link.pole}
    watched = list({*rig.bodies.names, *pushed, *parents, *poles}.intersection(skeleton.names))
    seen: dict[str | None, Array] = {}
    curves: list[Curve] = []
    for count in range(MOST_PASSES):
        bases = skeleton.reach(goals, guess.effects, guess.poses, guess.bases)
        yield _share(count)
        before = curves
        curves = rig.posed_curves(_as_keyed(rig, scheme, bases)) + settings + angle_curves(scheme, aimed_at, seen)
        if count and (change := _change(before, curves)) < SETTLED:
            curves = before if change < NEGLIGIBLE else curves  # those need not be played again to be measured
            break
        played = yield from within(_share(count), _share(count + 1), rig.stand_in.play(curves, len(wanted), watched))
        seen = {name: played[:, row].astype(float) for row, name in enumerate(watched)}
        guess = Guess()
        for name in pushed:
            unconstrained = skeleton.pose(name, bases.get(name, AT_REST), seen.get(skeleton.parent[name]))
            guess.effects[name] = inverted(unconstrained) @ seen[name]
    return Solution(wanted, curves, bases, seen, guess.effects)


def _share(passes: int) -> float:
    return 1 - 0.7**passes  # how many there will be is not known


def across_gaps(scheme: Scheme, wanted: Array) -> Array:
    moved = wanted.copy() if scheme.gaps else wanted
    for gap in (gap for gap in scheme.gaps.values() if not scheme.turns_off(gap.link)):
        moved[..., 3][:, gap.anchors] += (gap.target.goal(wanted) - gap.tip.goal(wanted))[:, None, :, 3]
    return moved


def goals_of(scheme: Scheme, wanted: Array) -> dict[str, tuple[Array, Freedom]]:
    goals = {name: (follower.goal(wanted), follower.freedom) for name, follower in scheme.followers.items()}
    for name, swivel in scheme.poles.items():
        goals[name][0][:, :3, 3] += swivel.pole_shift(wanted)
    return goals


def _as_keyed(rig: Rig, scheme: Scheme, totals: dict[str, Basis]) -> dict[str, Basis]:
    """Allow for bones that copy another's own channels. Down a tail, finding this out would take a pass a bone."""
    bases = dict(totals)
    for link in rig.wiring.links:
        if link.adds and link.owner in totals and link.target in totals and not scheme.turns_off(link):
            undo = rotations.inverse(rig.skeleton.about(link.owner, totals[link.target].rotation, link.adds))
            pair = undo, bases[link.owner].rotation
            bases[link.owner] = replace(
                bases[link.owner], rotation=rotations.product(*pair[:: 1 if link.adds_first else -1])
            )
    for name, link in scheme.copies.items():
        basis = bases.pop(name)
        if link.kind == "COPY_ROTATION":
            bases[name] = replace(basis, rotation=AT_REST.rotation)
            basis = replace(AT_REST, rotation=basis.rotation)
        bases[str(link.target)] = basis
    return bases


def _constrained(rig: Rig, scheme: Scheme) -> set[str]:
    """The bones whose constraints or drivers bear on what the followers must do."""
    relevant = {each for name in scheme.followers for each in (name, *rig.skeleton.ancestors(name))}
    # An IK chain that starts out in the wanted pose has nothing left to do, so its own followers ignore it.
    chains = {name for link in rig.wiring.links if link.is_chain for name in link.bones}
    exact = chains & scheme.followers.keys() | scheme.copies.keys()
    return {name for name in relevant - exact if not rig.wiring.is_plain({name})}


def angle_curves(scheme: Scheme, wanted: Array, seen: dict[str | None, Array]) -> list[Curve]:
    curves = []
    for path, swivel in scheme.pole_angles.items():
        if scheme.turns_off(swivel.link):
            continue
        pole = seen[swivel.link.pole] if seen and swivel.link.pole else swivel.pole.goal(wanted)
        angles = swivel.pole_angles(wanted, np.array(swivel.link.pole_place or pole[:, :3, 3]))
        curve = Curve(f"{path}.pole_angle", 0, angles, swivel.link.owner, lever=0.3)
        curves.append(replace(curve, wraps=bool((abs(np.diff(angles)) > np.pi).any())))
    return curves


def _change(before: list[Curve], after: list[Curve]) -> float:
    """In heights."""
    pairs = ((old, new) for old, new in zip(before, after, strict=True) if old is not new)
    return float(np.max([0.0, *(abs(old.values - new.values).max() * new.lever for old, new in pairs)]))
