"""Keys where an animator would set them: each limb's extremes first, then breakdowns until it is close enough."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...solver.mechanics.interpolation import runs
from ...solver.mechanics.posing import Array
from .curves import Curve, played
from .limb_poses import Limb, limbs_of, poses_of
from .motion import Motion
from .options import BakeOptions
from .reduction import allowed_errors, true_slopes
from .scheme import GROUND, Rig, Scheme
from .splines import best_places, fitted_keys, nudged
from .steps import Steps, within

# Shares of the tolerance.
AIM = 0.95  # for the bones and their outlines; the skin between two bones may stray a little more
PLANTED = 0.75  # for a foot on the ground
TRUNK = 0.7  # of those two, for the trunk's keys alone; the limbs get the rest
HOLD = 0.4  # that a foot may stir while its control is held
SWING = 1.5  # the least that has an extreme
NEGLIGIBLE = 0.03  # a channel that moves the skin less gets one key

NEARLY = 1.6  # times what is allowed: a frame that strays less is first given more weight, and only then a key
HEAVIEST = 2.0  # times its usual weight
ROUGHLY = 10.0  # likewise: until its channels are this close by their levers, the rig need not be played
SLACK = 1  # frames
SHORTEST_SPAN = 2  # frames between two poses
MODES = 8  # of a limb's motion, by which its breakdowns are placed

Measure = Callable[[list[Curve]], Steps[Array]]


def foot_controls(rig: Rig, scheme: Scheme) -> dict[str, int]:
    """The controls that place a foot through IK, each with its leg."""
    targets = rig.wiring.upstream(
        link.target for link in rig.wiring.links if link.kind == "IK" and link.live and link.target
    )
    legs = {body: limb.leg for limb in limbs_of(rig.bodies.creature) for body in limb.bodies}
    return {
        name: leg
        for name, follower in scheme.followers.items()
        if name in targets and follower.anchor != GROUND and any(follower.freedom.location)
        if (leg := legs[rig.bodies.bodies[follower.anchor]]) is not None
    }


def on_poses(
    curves: list[Curve], rig: Rig, scheme: Scheme, motion: Motion, options: BakeOptions, measure: Measure
) -> Steps[tuple[list[Curve], Array]]:
    """The trunk is keyed first, with the limbs still exact. What strays after that is each limb's own fault."""
    tolerance = options.tolerance
    curves = [_settled(curve, NEGLIGIBLE * tolerance) for curve in curves]
    allowed = AIM * allowed_errors(rig, motion, tolerance, PLANTED)
    tracks = [_Track(limb, curves, rig, scheme, allowed) for limb in limbs_of(motion.creature)]
    errors = yield from within(0, 0.05, measure(curves))
    if not options.layer and (feet := foot_controls(rig, scheme)):
        for track in tracks:
            track.find_holds(curves, rig, scheme, feet, motion, HOLD * tolerance)
        # Near full stretch, a knee swings far for a small shift of its foot.
        strays = (yield from within(0.05, 0.1, measure(_held(curves, tracks)))) > np.maximum(allowed, 1.1 * errors)
        for track in tracks:
            track.trim_holds(strays[:, track.bones].any(1))
        curves = _held(curves, tracks)
        errors = yield from within(0.1, 0.15, measure(curves))
    exact, done = list(curves), 0.15
    for tier, share in ((tracks[:1], TRUNK), (tracks[1:], 1.0)):
        bound = np.maximum(share * allowed, errors + 0.1 * allowed)  # what the rig cannot reach, no key will
        changed = [track for track in tier if track.rows]
        for track in changed:
            track.begin(exact, *poses_of(track.limb, motion, SWING * tolerance), options.loop)
            while track.add_breakdowns(track.fit(exact, curves, options.loop) / (ROUGHLY * share * tolerance)):
                yield done
        while changed:
            for track in changed:
                track.fit(exact, curves, options.loop)
            errors = yield from within(done, done := 0.15 + 0.85 * done, measure(curves))
            changed = [track for track in changed if track.improve((errors / bound)[:, track.bones].max(1))]
    return curves, errors


def _settled(curve: Curve, least: float) -> Curve:
    if curve.moves and curve.lever and np.ptp(curve.values) * curve.lever < least:
        return replace(curve, values=curve.values.mean(keepdims=True))
    return curve


def _held(curves: list[Curve], tracks: list["_Track"]) -> list[Curve]:
    """A hold at either end keeps that frame's value, by which a loop moves on."""
    curves = list(curves)
    for track in tracks:
        for row in track.foot_rows:
            values = curves[row].values.copy()
            for hold in track.holds:
                ends = hold[(hold == 0) | (hold == len(values) - 1)]
                values[hold] = values[ends[0]] if len(ends) else (values[hold].min() + values[hold].max()) / 2
            curves[row] = replace(curves[row], values=values)
    return curves


class _Track:
    """One limb's channels, which are some `rows` of the list of curves, and the frames that they share."""

    def __init__(self, limb: Limb, curves: list[Curve], rig: Rig, scheme: Scheme, allowed: Array) -> None:
        def body_of(bone: str) -> int:
            if follower := scheme.followers.get(bone):
                return 0 if follower.anchor == GROUND else int(rig.bodies.bodies[follower.anchor])
            return int(rig.bodies.bodies[rig.moved[bone]].min(initial=len(rig.bodies.creature.bodies))) if bone else 0

        self.limb = limb
        thinned = (row for row, curve in enumerate(curves) if curve.moves and curve.lever and not curve.wraps)
        self.rows = [row for row in thinned if body_of(curves[row].bone) in limb.bodies]
        self.bones = np.isin(rig.bodies.bodies, limb.bodies) | (0 in limb.bodies)  # that it answers for
        self._weights = 1 / allowed[:, self.bones].min(1, initial=1)
        self._heaviest = HEAVIEST * self._weights
        self.foot_rows: list[int] = []
        self.holds: list[Array] = []

    def find_holds(
        self, curves: list[Curve], rig: Rig, scheme: Scheme, feet: dict[str, int], motion: Motion, most: float
    ) -> None:
        """In each step, the longest run of frames in which the foot's control stirs by less than `most` heights."""
        placing = [row for row in self.rows if curves[row].bone in feet and curves[row].path.endswith("location")]
        if self.limb.leg is None or not placing:
            return
        control = curves[max(placing, key=lambda row: np.ptp(curves[row].values))].bone
        self.foot_rows = [row for row in self.rows if curves[row].bone == control]
        follower, bodies = scheme.followers[control], rig.bodies
        soles = [motion.creature.body_index[name] for name in motion.creature.legs[self.limb.leg].foot]
        pivot = (bodies.stance[follower.anchor] @ follower.offset)[:, 3:]
        size = np.linalg.norm(bodies.landmarks[np.isin(bodies.bodies, soles)] - pivot, axis=1).max(initial=0)
        shorter = size / bodies.height / rig.reach[control].max()  # turning it turns the foot, and not the leg
        own = [curves[row] for row in self.foot_rows]
        places = np.array([c.values * c.lever * (1 if c.path.endswith("location") else shorter) for c in own]).T
        stills = (run[_longest_still(places[run], 2 * most)] for run in runs(motion.planted[:, self.limb.leg]))
        self.holds = [hold for hold in stills if len(hold) > 1]

    def trim_holds(self, strays: Array) -> None:
        kept = (hold[max(runs(~strays[hold]), key=len, default=[])] for hold in self.holds)
        self.holds = [hold for hold in kept if len(hold) > 1]

    def begin(self, curves: list[Curve], extremes: list[int], passing: list[int], loop: bool) -> None:
        self._values = np.array([curves[row].values for row in self.rows]).T
        self._slopes = np.array([true_slopes(column, loop) for column in self._values.T]).T
        levers = np.array([curves[row].lever for row in self.rows])
        bends = np.diff(self._slopes * levers, axis=0)
        self._modes = levers[:, None] * np.linalg.eigh(bends.T @ bends)[1][:, -MODES:]
        self._holding = np.zeros(len(self._values) - 1, bool)  # from each frame to the next
        for hold in self.holds:
            self._holding[hold[:-1]] = True
        self._fixed = {0, len(self._values) - 1, *(int(frame) for hold in self.holds for frame in hold[[0, -1]])}
        self._poses = {frame: frame for frame in self._fixed}  # by the frame of its key, the one that it stands for
        for frame in (*extremes, *passing):
            near = self._poses.keys() & range(frame - SHORTEST_SPAN + 1, frame + SHORTEST_SPAN)
            self._poses |= {} if near or self._holding[frame] else {frame: frame}
        self._passing, self.keys = set(passing) - self._fixed, np.array(sorted(self._poses))

    def fit(self, exact: list[Curve], curves: list[Curve], loop: bool) -> Array:
        """Put its channels into `curves`. Returns roughly how far off they are on each frame, in heights."""
        keys = self.keys
        extremes = np.isin(keys, [key for key, pose in self._poses.items() if pose not in self._passing])
        for holds in (False, True):
            columns = np.flatnonzero(np.isin(self.rows, self.foot_rows) == holds)
            flat = self._holding[keys[:-1]] & holds
            fit = fitted_keys(self._values[:, columns], self._slopes[:, columns], self._weights, keys, flat, loop)
            for column, (values, slopes) in zip(columns, fit.transpose(2, 1, 0), strict=True):
                row, full = self.rows[column], self._values[:, column].copy()
                full[keys] = values
                leaving, arriving = slopes * ~np.r_[flat, flat[-1]], slopes * ~np.r_[flat[0], flat]
                curve = replace(
                    exact[row], values=full, keys=keys, slopes=leaving, arrivals=arriving, extremes=extremes
                )
                curves[row] = replace(curve, values=played(curve))

        return np.linalg.norm(
            [(curves[row].values - exact[row].values) * exact[row].lever for row in self.rows], axis=0
        )

    def improve(self, excess: Array) -> bool:
        """`excess` is each frame's error over what is allowed. Least squares spares the many, and this the worst."""
        weighed = (excess > 1) & (excess < NEARLY) & (self._weights < self._heaviest)
        added = self.add_breakdowns(excess * ~weighed)
        self._weights = np.where(weighed, np.sqrt(HEAVIEST) * self._weights, self._weights)
        if changed := added or bool(weighed.any()):
            self._nudge(np.flatnonzero(excess > 1))
        return changed

    def _nudge(self, strays: Array) -> None:
        """Shift the keys beside these frames. One for a pose stays within a frame of it."""
        keys, spans = self.keys, np.searchsorted(self.keys, strays)
        free = np.isin(np.arange(len(keys)), spans[:, None] + np.arange(-2, 2)) & ~np.isin(keys, list(self._fixed))
        homes = np.array([self._poses.get(key, key) for key in keys.tolist()])
        limits = (np.where(free, homes + side * SLACK, keys) for side in (-1, 1))
        self.keys = nudged(self._values @ self._modes, self._slopes @ self._modes, self._weights, keys, *limits)
        moves = zip(keys.tolist(), self.keys.tolist(), strict=True)
        self._poses = {new: self._poses[old] for old, new in moves if old in self._poses}

    def add_breakdowns(self, excess: Array) -> bool:
        """One key more round each of the worst frames. The breakdowns beside it are placed afresh."""
        keys, taken = self.keys, np.zeros(len(excess), bool)
        for frame in sorted(np.flatnonzero(excess > 1), key=lambda each: -excess[each]):
            spans = np.flatnonzero((keys[:-1] <= frame) & (frame <= keys[1:]) & (np.diff(keys) > 1))
            if taken[frame] or not len(spans):
                continue
            first = max(spans, key=lambda span: (not self._holding[keys[span]], keys[span + 1] - keys[span]))
            first, last = first - (keys[first] not in self._poses), first + 1 + (keys[first + 1] not in self._poses)
            stretch = slice(keys[first], keys[last] + 1)
            values, slopes = (each[stretch] @ self._modes for each in (self._values, self._slopes))
            inner = keys[first] + best_places(values, slopes, self._weights[stretch], last - first)
            keys, taken[stretch] = np.r_[keys[: first + 1], inner, keys[last:]], True
        self.keys = keys
        return bool(taken.any())


def _longest_still(places: Array, most: float) -> slice:
    best, first = slice(0, 0), 0
    for last in range(len(places)):
        while np.linalg.norm(np.ptp(places[first : last + 1], axis=0)) > most:
            first += 1
        best = slice(first, last + 1) if last + 1 - first > best.stop - best.start else best
    return best
