"""Least squares over all the frames of a track at once, by damped Gauss-Newton steps.

No error involves more than three frames in a row, so the equations are banded and cost time in proportion to
the number of frames.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..body.creature import Creature
from ..mechanics.posing import Array
from .track import ROOT_FREEDOMS, Movement, Track

WIDEST = 3
SETTLED = 0.004  # a step that gains less than this share of the error is the last


@dataclass(frozen=True)
class Errors:
    """Row `f` is about the frames of a movement from `f` on. An error of one is about as bad as any other."""

    values: Array  # (rows, count)
    slopes: Callable[[], list[Array]]  # for each of those frames, (rows, count, freedoms); worked out only if needed


Measure = Callable[[Movement], Iterable[Errors]]


def weighed(values: Array, weights: Array | float, slopes: Callable[[], list[Array]]) -> Errors:
    """From `values` of any shape with rows first, and slopes of that shape with the freedoms added."""
    spread = np.broadcast_to(weights, values.shape)
    shape = len(values), values[0].size

    def weighed_slopes() -> list[Array]:
        return [(slope * spread[..., None]).reshape(*shape, slope.shape[-1]) for slope in slopes()]

    return Errors((values * spread).reshape(shape), weighed_slopes)


def softened(errors: Errors, knee: float) -> Errors:
    """Beyond `knee` an error counts by its size and not by its square, so that the hopeless cannot ruin the rest."""
    squares = (errors.values / knee) ** 2
    rates = ((1 + squares / 2) / (1 + squares) ** 1.25)[..., None]
    return Errors(errors.values / (1 + squares) ** 0.25, lambda: [slope * rates for slope in errors.slopes()])


def descend(creature: Creature, track: Track, measure: Measure, most_steps: int) -> Track:
    """The nearby track with the least sum of squared errors."""
    rows = len(track) if track.travel is not None else len(track.frames)

    def assess(trial: Track) -> tuple[float, list[Errors]]:
        found = list(measure(Movement(creature, trial)))
        return sum(float((each.values[:rows] ** 2).sum()) for each in found), found

    sizes = np.r_[np.full(3, creature.length_scale), np.ones(3 + len(creature.axes))]
    (cost, errors), damping = assess(track), 1.0
    for _ in range(most_steps):
        band, gradient = _normal_equations(track, errors, rows)
        band[:, 0] += np.diag(damping / sizes**2)
        changes = _solve(track, band, -gradient)
        for share in (1.0, 0.5, 0.2, 0.05):
            trial = track.moved(share * changes)
            trial_cost, trial_errors = assess(trial)
            if trial_cost < cost:
                break
        damping = max(damping / 3, 0.1) if share == 1 else damping * 2 / share
        if trial_cost < cost:
            settled = trial_cost > (1 - SETTLED * share) * cost
            track, cost, errors = trial, trial_cost, trial_errors
            if settled:
                break
        elif damping > 1e7 or cost < 1e-9:
            break
    return track


def _normal_equations(track: Track, errors: list[Errors], rows: int) -> tuple[Array, Array]:
    """`band[f, k]` couples the played frames `f` and `f + k`."""
    freedoms = ROOT_FREEDOMS + track.angles.shape[1]
    band, gradient = np.zeros((len(track.frames), WIDEST, freedoms, freedoms)), np.zeros((len(track.frames), freedoms))
    for each in errors:
        values = each.values[:rows]
        slopes, count = [slope[:rows] for slope in each.slopes()], len(values)
        for first, slope in enumerate(slopes):
            gradient[first : first + count] += (values[:, None] @ slope)[:, 0]
            for apart, other in enumerate(slopes[first:]):
                band[first : first + count, apart] += slope.swapaxes(1, 2) @ other
    return band, gradient


def _solve(track: Track, band: Array, wanted: Array) -> Array:
    """Frames are gathered into groups that are coupled only to their neighbours, which are then eliminated in turn."""
    count, freedoms = len(track), band.shape[-1]
    places, size = np.arange(count), WIDEST - 1
    if track.travel is not None:
        # Folded in half, a ring is a line: first, last, second, last but one, and so on.
        places, size = np.minimum(2 * places, 2 * (count - places) - 1), 2 * size
    groups, width = -(-count // size), size * freedoms
    blocks = np.zeros((groups, 2, size, freedoms, size, freedoms))  # each group with itself, and with the next
    right = np.zeros((groups * size, freedoms))
    np.add.at(right, places[track.frames], wanted)
    seats = [divmod(place, size) for place in places[track.frames].tolist()]
    for frame, (group, seat) in enumerate(seats):
        for apart, (other_group, other_seat) in enumerate(seats[frame : frame + WIDEST]):
            if other_group >= group:
                blocks[group, other_group - group, seat, :, other_seat] += band[frame, apart]
            if apart and other_group <= group:
                blocks[other_group, group - other_group, other_seat, :, seat] += band[frame, apart].T
    for spare in range(count, groups * size):
        blocks[-1, 0, spare % size, :, spare % size] = np.eye(freedoms)

    own, onward = blocks.reshape(groups, 2, width, width).swapaxes(0, 1)
    right = right.reshape(groups, width)
    for group in range(groups):
        solved = np.linalg.solve(own[group], np.c_[onward[group], right[group]])
        if group + 1 < groups:
            own[group + 1] -= onward[group].T @ solved[:, :-1]
            right[group + 1] -= onward[group].T @ solved[:, -1]
        onward[group], right[group] = solved[:, :-1], solved[:, -1]
    for group in reversed(range(groups - 1)):
        right[group] -= onward[group] @ right[group + 1]
    return np.asarray(right.reshape(-1, freedoms)[places])
