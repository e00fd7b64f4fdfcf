"""Least squares over all the frames of a motion at once, by damped Gauss-Newton steps.

No residual involves more than three frames in a row, so the equations are banded and cost time in proportion to
the number of frames.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..mechanics.posing import Array
from .linearisation import Linearisation

WIDEST = 3
SETTLED = 0.004  # a step that gains less than this share of the cost is the last


@dataclass(frozen=True)
class Residuals:
    """Row `f` depends on the played frames from `f` on. Each is scaled so that 1 is about equally bad in all."""

    values: Array  # (rows, count)
    jacobians: Callable[[], list[Array]]  # for each of those frames, (rows, count, dofs); worked out only if needed


Measure = Callable[[Linearisation], Iterable[Residuals]]


def weighted(values: Array, weights: Array | float, jacobians: Callable[[], list[Array]]) -> Residuals:
    """From `values` of any shape with rows first, and jacobians of that shape with the dofs added."""
    spread = np.broadcast_to(weights, values.shape)
    shape = len(values), values[0].size

    def weighted_jacobians() -> list[Array]:
        return [(jacobian * spread[..., None]).reshape(*shape, jacobian.shape[-1]) for jacobian in jacobians()]

    return Residuals((values * spread).reshape(shape), weighted_jacobians)


def robust(residuals: Residuals, knee: float) -> Residuals:
    """Beyond `knee` a residual costs its size and not its square, so that an outlier cannot spoil the rest."""
    squares = (residuals.values / knee) ** 2
    rates = ((1 + squares / 2) / (1 + squares) ** 1.25)[..., None]
    return Residuals(
        residuals.values / (1 + squares) ** 0.25, lambda: [jacobian * rates for jacobian in residuals.jacobians()]
    )


def minimise(now: Linearisation, measure: Measure, most_steps: int) -> Linearisation:
    """The nearby motion with the least sum of squared residuals."""
    rows = now.count if now.motion.cycle else len(now.frames)

    def assess(trial: Linearisation) -> tuple[float, list[Residuals]]:
        found = list(measure(trial))
        return sum(float((each.values[:rows] ** 2).sum()) for each in found), found

    sizes = np.r_[np.full(3, now.creature.length_scale), np.ones(len(now.owners) - 3)]
    (cost, residuals), damping = assess(now), 1.0
    for _ in range(most_steps):
        band, gradient = _normal_equations(now, residuals, rows)
        band[:, 0] += np.diag(damping / sizes**2)
        changes = _solve(now, band, -gradient)
        for share in (1.0, 0.5, 0.2, 0.05):
            trial = now.moved(share * changes)
            trial_cost, trial_residuals = assess(trial)
            if trial_cost < cost:
                break
        damping = max(damping / 3, 0.1) if share == 1 else damping * 2 / share
        if trial_cost < cost:
            settled = trial_cost > (1 - SETTLED * share) * cost
            now, cost, residuals = trial, trial_cost, trial_residuals
            if settled:
                break
        elif damping > 1e7 or cost < 1e-9:
            break
    return now


def _normal_equations(now: Linearisation, residuals: list[Residuals], rows: int) -> tuple[Array, Array]:
    """`band[f, k]` couples the played frames `f` and `f + k`."""
    dofs = len(now.owners)
    band, gradient = np.zeros((len(now.frames), WIDEST, dofs, dofs)), np.zeros((len(now.frames), dofs))
    for each in residuals:
        values = each.values[:rows]
        jacobians, count = [jacobian[:rows] for jacobian in each.jacobians()], len(values)
        for first, jacobian in enumerate(jacobians):
            gradient[first : first + count] += (values[:, None] @ jacobian)[:, 0]
            for apart, other in enumerate(jacobians[first:]):
                band[first : first + count, apart] += jacobian.swapaxes(1, 2) @ other
    return band, gradient


def _solve(now: Linearisation, band: Array, wanted: Array) -> Array:
    """Block-tridiagonal elimination: frames are gathered into groups that are coupled only to their neighbours."""
    count, dofs = now.count, band.shape[-1]
    places, size = np.arange(count), WIDEST - 1
    if now.motion.cycle:
        # Folded in half, a ring is a line: first, last, second, last but one, and so on.
        places, size = np.minimum(2 * places, 2 * (count - places) - 1), 2 * size
    groups, width = -(-count // size), size * dofs
    blocks = np.zeros((groups, 2, size, dofs, size, dofs))  # each group with itself, and with the next
    right = np.zeros((groups * size, dofs))
    np.add.at(right, places[now.frames], wanted)
    slots = [divmod(place, size) for place in places[now.frames].tolist()]
    for frame, (group, slot) in enumerate(slots):
        for apart, (other_group, other_slot) in enumerate(slots[frame : frame + WIDEST]):
            if other_group >= group:
                blocks[group, other_group - group, slot, :, other_slot] += band[frame, apart]
            if apart and other_group <= group:
                blocks[other_group, group - other_group, other_slot, :, slot] += band[frame, apart].T
    for spare in range(count, groups * size):
        blocks[-1, 0, spare % size, :, spare % size] = np.eye(dofs)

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
    return np.asarray(right.reshape(-1, dofs)[places])
