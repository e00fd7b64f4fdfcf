"""The search for a take. A stretch at a time, many variants are simulated and the best is kept.

Where all of them fail it goes back, further each time, and tries again. Nothing depends on the clock, so the same seed
gives the same take. The variants differ only in their orders and in what the muscles are asked for.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....solver.mechanics.interpolation import interpolated
from ....solver.mechanics.posing import Array
from ....solver.take import Take
from ....solver.units import STEP
from ...runs.repertoire import Repertoire
from ...tasks.kernels.layout import TaskBatch
from ..shot import Shot
from .abilities import Abilities
from .ensemble import VARIANTS, Ensemble, Moment
from .glances import SPANS
from .section import DIALS, PROGRESS, Marks, Section, Span
from .sections import check_shot, hand_over, section_at
from .staging import Position, Site, Staging
from .taking_over import first_velocity

KNOT_STEPS = 6  # between two values of the noise on an action
ROUNDS = 5  # from one moment, before it goes back
RETREATS, RETREATS_FOR_A_FLAW = 8, 2  # from a fall, and from a fault that the shot can go on after
REFINING = 0.3  # how far the variants of a later round lie from the best so far
NOISE_COST = 0.3  # so that of two that do as well, the plainer is kept


@dataclass(frozen=True)
class Played:
    take: Take
    frames: list[tuple[int, int]]  # of the scene, at which each beat that was reached begins and ends
    faults: list[str]  # a sentence for each that no variant could avoid
    variants: int  # that were simulated, each for a stretch


@dataclass(frozen=True)
class _Node:
    """A moment of the take so far, that the search can go back to."""

    moment: Moment
    progress: Array  # one row
    section: Section | None  # None between two
    beats: tuple[int, ...] = ()  # of each step since the last node
    fault: str = ""
    fallen: int = -1


@dataclass(frozen=True)
class _Variant:
    dials: Array
    knots: Array  # (knots, actions)
    actions: Array  # (steps, actions), as it took them
    cost: float
    fault: str
    fallen: int
    done: int
    node: _Node | None = None  # that it leads to, if it was recorded as it was tried


def _badness(variant: _Variant) -> float:
    return variant.cost + bool(variant.fault)


class Search:
    def __init__(self, repertoire: Repertoire, shot: Shot) -> None:
        """Refuses a shot that cannot be done."""
        self._repertoire, self._abilities = repertoire, Abilities.of(repertoire)
        self._staging, self._expected = staged(shot, self._abilities)
        self._ensemble = Ensemble(repertoire, shot, set(self._abilities.moves))
        progress = np.zeros(1, PROGRESS)
        progress["heading"] = self._ensemble.headings()[0]
        self._nodes, self._kept, self._variants = [_Node(self._ensemble.moment(), progress, None)], 1, 0

    def redirect(self, shot: Shot, frame: int) -> None:
        """What has been found up to this frame stays. Its start, its ground and its solids must be the same."""
        self._staging, self._expected = staged(shot, self._abilities)
        self._ensemble.direct(shot)
        step = frame / shot.rate / self._ensemble.environment.seconds_per_step
        self._kept = min(sum(node.moment.step < step for node in self._nodes) + 1, len(self._nodes))
        self._back_to(self._kept)
        self._nodes[-1] = replace(self._nodes[-1], section=None)

    def run(self, progress: Callable[[float], None] = lambda share: None) -> Played:
        nodes, frontier, retreats = self._nodes, 0, 0
        with np.errstate(all="ignore"):  # a variant whose numbers go bad is only dropped
            while nodes[-1].progress["beat"][0] < len(self._staging.beats) or nodes[-1].section:
                if nodes[-1].fallen >= 0:
                    break
                node = self._begun(nodes[-1])
                assert node.section
                span = node.section.span(node.moment.step, node.progress[0])
                if not node.moment.step and self._staging.script.takes_over:  # no keyed pose is quite one of its own
                    span = replace(span, rounds=max(span.rounds, 3), noise=2 * span.noise)
                if node.moment.step >= frontier:
                    retreats = 0
                best = self._best(node, span, retreats)
                if best.fault and retreats < (RETREATS if best.fallen >= 0 else RETREATS_FOR_A_FLAW):
                    frontier, retreats = max(frontier, node.moment.step + span.kept), retreats + 1
                    self._back_to(max(len(nodes) - (retreats + 1) // 2, self._kept))
                else:
                    nodes.append(best.node or self._keep(node, span, best))
                    progress(min(self._ensemble.time / self._expected, 1))
        return self._played()

    def _back_to(self, nodes: int) -> None:
        del self._nodes[nodes:]
        self._ensemble.recorder.rewind(self._nodes[-1].moment.step)

    def _begun(self, node: _Node) -> _Node:
        """With the section that comes next, planned from where the creature really is."""
        if node.section:
            return node
        ensemble, before = self._ensemble, node.progress[0]
        ensemble.resume(node.moment)
        level = float(ensemble.levels()[0])
        speed = max(float(ensemble.one(TaskBatch.reference.velocity)[0, 0]), 0)
        start = Position(
            int(before["beat"]), before["began"] * STEP, ensemble.time, ensemble.places()[0], level, 0.0, speed
        )
        x, y, *rest = before["site"].tolist()
        start = replace(start, site=Site(complex(x, y), *rest) if rest[-1] else None)
        start = replace(start, height=float(ensemble.stepper.centres()[0, 2]) - self._staging.standing)
        hand_over(ensemble, self._staging, start)
        progress = np.zeros(1, PROGRESS)
        for name in ("beat", "began", "look", "site", "style"):
            progress[name] = before[name]
        progress["leapt"], progress["done"], progress["heading"] = -1, -1, ensemble.headings()[0]
        section = section_at(self._staging, replace(start, heading=float(progress["heading"][0])))
        return _Node(ensemble.moment(), progress, section)

    def _best(self, node: _Node, span: Span, retreats: int) -> _Variant:
        """The plain variant, if nothing is wrong with it and it has not led to trouble before."""
        self._ensemble.resume(node.moment)  # it may have come back from another network's part
        seed, actions = int(self._staging.shot.cues["seed"][-1]), len(self._ensemble.environment.action_names)
        rng = np.random.default_rng([seed, node.moment.step, retreats])
        best: _Variant | None = None
        for done in range(max(ROUNDS, span.rounds)):
            sizes = np.linspace(0, span.noise * (1 + 0.5 * (done + retreats) ** 0.5), VARIANTS)[:, None, None]
            dials = rng.uniform(-1, 1, (VARIANTS, DIALS))
            knots = sizes * rng.normal(size=(VARIANTS, span.tried // KNOT_STEPS + 2, actions))
            if best:
                dials[::2], knots[::2] = best.dials + REFINING * dials[::2], best.knots + REFINING * knots[::2]
            elif not retreats:
                dials[0] = 0
            plain_will_do = not (best or retreats or span.rounds)
            variants = self._try(node, span, dials.clip(-1.3, 1.3), knots, plain_will_do)
            if plain_will_do and not variants[0].fault:
                return variants[0]
            self._ensemble.recorder.rewind(node.moment.step)
            best = min([*variants, best] if best else variants, key=_badness)
            if not best.fault and done + 1 >= span.rounds:
                break
        assert best
        return replace(best, node=None)

    def _try(self, node: _Node, span: Span, dials: Array, knots: Array, records: bool) -> list[_Variant]:
        """If it `records`, the first variant need not be gone through again in order to be kept."""
        ensemble, section, progress = self._ensemble, node.section, node.progress.repeat(VARIANTS)
        marks, taken, beats, reached = Marks(), [], [], None
        assert section
        ensemble.resume(node.moment)
        noises = interpolated(knots.swapaxes(0, 1), np.arange(span.tried) / KNOT_STEPS)
        for step, noise in enumerate(noises):
            tone = section.order(ensemble, progress, dials)
            taken.append((ensemble.act() * np.reshape(tone, (-1, 1)) + noise).astype(np.float32))
            beats.append(progress["beat"][0])
            outcome = ensemble.advance(taken[-1], tone, records and not reached)
            section.judge(ensemble, progress, outcome, marks, span.tried - 1 - step)
            is_done = progress["done"][0] >= 0
            if records and not reached and (is_done or step + 1 == min(span.kept, span.tried)):
                reached = _Node(ensemble.moment(), progress[:1].copy(), None if is_done else section, tuple(beats))
            if section.skill and ((progress["done"] >= 0) | (marks.fallen >= 0)).all():
                break
        self._variants += VARIANTS
        costs = marks.costs + NOISE_COST * np.square(knots).mean((1, 2)) ** 0.5
        faults = [
            fault and f"In beat {beat + 1} ({self._staging.beats[beat].do}) it {fault}."
            for fault, beat in zip(marks.faults, marks.beats, strict=True)
        ]
        columns = dials, knots, np.stack(taken, 1), costs, faults, marks.fallen, progress["done"]
        first, *others = (_Variant(*each) for each in zip(*columns, strict=True))
        return [replace(first, node=reached), *others]

    def _keep(self, node: _Node, span: Span, best: _Variant) -> _Node:
        """Goes through the best variant again, with the recorder on. One that falls is followed to the end."""
        ensemble, section, progress = self._ensemble, node.section, node.progress.repeat(VARIANTS)
        beats: list[int] = []
        assert section
        ensemble.resume(node.moment)
        first, dials = node.moment.step, np.tile(best.dials, (VARIANTS, 1))
        steps = (
            len(best.actions)
            if best.fallen >= 0
            else min(span.kept, best.done - first if best.done >= 0 else span.kept)
        )
        for step, action in enumerate(best.actions[:steps]):
            tone = section.order(ensemble, progress, dials)
            ensemble.act()  # for its memory
            outcome, beats = ensemble.advance(np.tile(action, (VARIANTS, 1)), tone, True), [*beats, progress["beat"][0]]
            if outcome.endings[0] == 1:  # its numbers went bad
                ensemble.recorder.rewind(first + step)
                break
            section.judge(ensemble, progress, outcome, Marks(), 1)
        going_on = section if progress["done"][0] < 0 else None
        fault = best.fault if best.fallen >= 0 or steps == span.kept or not going_on else ""
        return _Node(ensemble.moment(), progress[:1], going_on, tuple(beats), fault, best.fallen)

    def _played(self) -> Played:
        staging, last = self._staging, self._nodes[-1]
        beats = np.concatenate([node.beats for node in self._nodes])
        edges = [staging.frame_at(step * STEP) for step in np.searchsorted(beats, np.arange(len(staging.beats) + 1))]
        frames = list(pairwise(edges))[: int(beats[-1]) + 1]
        faults = list(dict.fromkeys(node.fault for node in self._nodes if node.fault))
        fall = (last.fallen * self._ensemble.environment.seconds_per_step, "lost") if last.fallen >= 0 else None
        take = self._ensemble.recorder.take("shot")
        take = replace(
            take, replay=take.replay | staging.shot.arrays() | {SPANS: np.array(frames)}, one_off=True, fall=fall
        )
        return Played(take, frames, faults, self._variants)


def staged(shot: Shot, abilities: Abilities) -> tuple[Staging, float]:
    """And the time that it should take. A shot that cannot be done is refused."""
    creature, staging = abilities.context.creature, Staging(shot, abilities)
    move = np.eye(4) if shot.start is None else shot.start[0]
    x, y, z, _ = move @ [*np.average(creature.centres, 0, creature.masses), 1] / creature.length_scale
    heading, speed = float(np.arctan2(move[1, 0], move[0, 0])), abs(first_velocity(creature, shot))
    start = Position(0, 0.0, 0.0, complex(x, y), 0.0, heading, speed, z - staging.standing)
    return staging, check_shot(staging, start)
