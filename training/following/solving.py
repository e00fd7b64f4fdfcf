"""Solve: searches for the muscle activity that performs the keys with as little Assist as it can.

It looks a little way ahead from each moment with many variants at once, refines the best, and takes its first stretch.
The Assist becomes a leash, which is slack while the body stays near its keys.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...solver.body.roles import roles_of
from ...solver.mechanics.posing import Array
from ...solver.runtime import WIDTH, Batch
from ...solver.runtime.stepper import Stepper
from ...solver.take import Take
from .impossible import impossible_frames
from .performance import Performance
from .player import Player
from .reference import reference_for
from .script import Script, script_for
from .shot import KeyedShot
from .takes import Log

VARIANTS, BEST = 128, 12
STRETCH, AHEAD = 5, 6  # steps between two choices, and how many stretches it looks ahead
# Rounds for one choice: while it needs no Assist, at most, and on average. Easy moments save them up for hard ones.
UNAIDED_ROUNDS, MOST_ROUNDS, USUAL_ROUNDS = 5, 80, 28
NARROWING, AFRESH = 0.93, 16  # it strays less in each round, and as far as ever again after so many
# How far a variant strays: in the ground's force and moment, a foot's place, and a joint's angle
FORCE, MOMENT, FOOT, JOINT = 0.12, 0.05, 0.035, 0.05
# The leash is slack within these errors of the centre of mass, its velocity, and the trunk's tilt.
SLACK = np.repeat([0.16, 0.45, 0.45], 3).astype(np.float32)[:, None]
LEASH = 2.0  # body weights, at twice the slack
# Costs of each step
DEPARTURE, DRIFT, ASSIST, STRAYING = 0.06, 0.2, 0.03, 0.02
ENDING = 4.0  # steps that the last one counts for
EASY, UNAIDED = 0.6, 0.002  # a cost, and an Assist, below which it does not search on

OnProgress = Callable[[float, Log], bool | None]  # is told the share done, and may return True to stop there


class Search:
    def __init__(self, shot: KeyedShot, script: Script, seed: int) -> None:
        creature, balance = script.reference.creature, script.balance
        self._trial = Player(script, shot.world, Stepper(shot.padded(creature), VARIANTS, 1, True))
        self._script, self._random = script, np.random.default_rng(seed)
        bending = np.isin(
            roles_of(creature)[creature.axis_bodies], ("trunk",) if creature.legs else ("trunk", "head", "tail")
        )
        joints = np.broadcast_to(np.eye(len(bending))[:, bending] * JOINT, (len(script), len(bending), bending.sum()))
        pushes = balance.pushing * np.repeat([FORCE, MOMENT], 3) if creature.legs else joints[..., :0]
        moves = pushes, balance.stepping.reshape(*joints.shape[:2], -1) * FOOT, joints
        self._moves = np.concatenate(moves, axis=2).astype(np.float32)  # (steps, joint angles, choices)
        self._plan = np.zeros((AHEAD + 1, self._moves.shape[2]), np.float32)
        self._planned_at, self.reached, self._rounds = -STRETCH, 0, 0
        links = self._trial.stepper.links
        self._places = (script.poses.positions[:, links.first_body, :, None] / creature.length_scale).astype(np.float32)

    def steer(self, player: Player, step: int) -> None:
        self.reached = step + 1
        while step - self._planned_at >= STRETCH:
            self._planned_at += STRETCH
            self._plan = np.r_[self._plan[1:], self._plan[-1:] * 0.5]
            if step == self._planned_at:
                self._improve(player, step)
        self._apply(player, step, step - self._planned_at, self._plan[None, :, :, None])

    def _improve(self, player: Player, first: int) -> None:
        """Each round keeps the best plan so far, tries the mean of the last round's best, and strays from that."""
        best = mean = self._plan
        spread = np.linspace(0.6, 1.3, AHEAD + 1, dtype=np.float32)[:, None] * np.ones_like(best)
        spread[0] *= first == 0  # the first choice is already under way
        self._rounds += USUAL_ROUNDS
        for done in range(1, min(self._rounds, MOST_ROUNDS) + 1):
            self._rounds -= 1
            noise = self._random.standard_normal((VARIANTS, *best.shape), np.float32)
            sizes = self._random.uniform(0.3, 1.2, (VARIANTS, 1, 1)) * NARROWING ** (done % AFRESH)
            plans = mean + spread * noise * sizes.astype(np.float32)
            plans[0], plans[1] = best, mean
            costs, assists = self._costs(player, first, plans)
            order = np.argsort(costs, kind="stable")[:BEST]
            weights = np.log(BEST + 0.5) - np.log(np.arange(1, BEST + 1))
            best, mean = plans[order[0]], np.average(plans[order], 0, weights).astype(np.float32)
            if assists[order[0]] < UNAIDED and (done >= UNAIDED_ROUNDS or costs[order[0]] < EASY):
                break
        self._plan = best

    def _costs(self, player: Player, first: int, plans: Array) -> tuple[Array, Array]:
        """Each plan's cost and its Assist, for each step."""
        trial, view = self._trial, self._trial.storage.view
        for table in trial.storage.state_tables:
            trial.storage.array(table)[...] = player.storage.array(table)[0, :, :, :1]
        trial.lifts[...] = player.lifts[:1, :, :1]
        by_lane = np.ascontiguousarray(plans.reshape(-1, WIDTH, *plans.shape[1:]).transpose(0, 2, 3, 1))
        steps = range(first, min(first + AHEAD * STRETCH, len(self._script)))
        (total, assist), failed = np.zeros((2, len(by_lane), WIDTH)), np.zeros(VARIANTS, bool)
        for step in steps:
            trial.cue(step)
            errors = self._apply(trial, step, step - first, by_lane)
            trial.stepper.step(self._script.reference.substeps)
            failed |= trial.stepper.failed
            gaps = view(Batch.link_states.position) + (trial.root - self._places[step + 1])
            helped = np.sqrt((view(Batch.tethers.force) ** 2 + view(Batch.tethers.torque) ** 2).sum(2))
            cost = (gaps**2).sum(2).mean(1) / DEPARTURE**2 + (errors[:, 3:6] ** 2).sum(1) / DRIFT**2
            total += cost * (ENDING if step == steps[-1] else 1) / len(steps)
            assist += helped[:, trial.assist_rows].sum(1) / len(steps)
        costs = (total + assist / ASSIST).ravel() + STRAYING * (plans**2).mean((1, 2))
        return np.where(failed, np.inf, costs), assist.ravel()

    def _apply(self, player: Player, step: int, since: int, plans: Array) -> Array:
        """`plans` is (groups, AHEAD + 1, choices, lanes). Returns the errors of the whole body."""
        knot, share = since // STRETCH, np.float32(since % STRETCH / STRETCH)
        player.lanes(Batch.axes.target)[...] += self._moves[step] @ (
            plans[:, knot] * (1 - share) + plans[:, knot + 1] * share
        )
        errors = player.errors
        beyond = np.maximum(np.sqrt(((errors[:, :9] / SLACK) ** 2).sum(1, keepdims=True)) - 1, 0)
        if not self._script.on_keys[step, 0]:
            player.hold_assist_to(LEASH * beyond**2, step)
        return errors


def solve(shot: KeyedShot, seed: int = 0, on_progress: OnProgress = lambda share, so_far: None) -> Take:
    script = script_for(shot, reference_for(shot, for_search=True), leashed=True)
    search, performance, stopped = Search(shot, script, seed), Performance(shot, script), None
    for step in range(len(script)):
        if stopped is None and step % STRETCH == 0 and on_progress(step / len(script), performance.log):
            stopped = shot.frame_at(step * script.reference.motion.step)
        performance.step(search.steer if stopped is None else None)
    take = performance.log.take()
    assert take.followed
    assist = np.interp(script.reference.motion.times[:-1] - shot.times[shot.plan.lead], take.time, take.followed.assist)
    solved = np.arange(len(script)) < search.reached
    impossible = impossible_frames(shot, script, assist * solved)
    account, note = take.followed.account, "Solved" if stopped is None else f"Solved only up to frame {stopped}"
    account = replace(account, notes=(*account.notes, note), impossible=impossible)
    return replace(take, followed=replace(take.followed, account=account))
