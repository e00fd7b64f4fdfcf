"""A controller's strides as the tables that `kernels.stride_planner` reads."""

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.runtime import constants
from ...solver.runtime.storage import Tables
from ...solver.units import STEP
from ..control.stride_tables import StrideTables
from ..planners.strides.turning import TURN_PARTS
from .kernels.layout import STRIDE_FRAMES, Footfall, Leader, Stride, StrideFoot, StrideJoint, StrideTrunk, TaskBatch

SETTLING = 0.07  # of a stride after a landing, and before a lift, in which a foot may be up or down


def stride_tables(strides: StrideTables | None) -> Tables:
    names = [TaskBatch.strides, TaskBatch.stride_footfalls, TaskBatch.leaders, TaskBatch.stride_joints]
    names += TaskBatch.stride_trunks, TaskBatch.stride_feet
    if strides is None:
        records = Stride, Footfall, Leader, StrideJoint, StrideTrunk, StrideFoot
        return {name: constants(record, 0) for name, record in zip(names, records, strict=True)}
    count, leaders = len(strides.speeds), strides.leaders.astype(int)
    delays, rates = strides.footfalls[:, leaders], 1 / strides.periods[:, None, None]
    joints, speeds = (
        _resampled(strides.joints, delays[..., None]),
        _resampled(strides.joints[..., 0], delays, 1) * rates,
    )
    trunk, sway = (
        _resampled(strides.trunk, np.zeros((count, 1))),
        _resampled(strides.trunk, np.zeros((count, 1)), 1) * rates,
    )
    later = _resampled(strides.joints[..., 1], delays + STEP / strides.periods[:, None])
    feet, duties = _resampled(strides.feet, strides.footfalls[..., None]), strides.duties[:, None]
    phases = np.arange(STRIDE_FRAMES)[:, None] / STRIDE_FRAMES
    swings = np.sin(np.pi * np.maximum(phases - duties, 0) / (1 - duties))
    stands = np.clip(np.minimum(phases, duties - phases) / SETTLING, 0, 1)
    is_last = np.r_[np.diff(strides.gaits) > 0, True]
    tables = (
        constants(
            Stride,
            count,
            gait=strides.gaits,
            speed=strides.speeds,
            period=strides.periods,
            duty=strides.duties.mean(1),
            faster=np.arange(count) + ~is_last,
            is_slowest=np.roll(is_last, 1),
        ),
        constants(Footfall, strides.footfalls.size, phase=strides.footfalls.ravel()),
        constants(Leader, len(leaders), leg=leaders, **dict(zip(TURN_PARTS, strides.turns.T, strict=True))),
        constants(
            StrideJoint,
            speeds.size,
            angle=joints[..., 0].ravel(),
            target=joints[..., 1].ravel(),
            speed=speeds.ravel(),
            target_speed=(later - joints[..., 1]).ravel() / STEP,
        ),
        constants(
            StrideTrunk,
            count * STRIDE_FRAMES,
            turn=rotations.from_vector(trunk[..., :3]).reshape(-1, 4)[:, 1:],
            height=trunk[..., 5].ravel(),
            sway=sway[..., 3:].reshape(-1, 3),
            spin=sway[..., :3].reshape(-1, 3),
        ),
        constants(StrideFoot, swings.size, position=feet.reshape(-1, 3), swing=swings.ravel(), stands=stands.ravel()),
    )
    return dict(zip(names, tables, strict=True))


def _resampled(values: Array, delays: Array, derivative: int = 0) -> Array:
    """(strides, frames, ...) on so many frames that the nearest will do, starting `delays` of a stride later."""
    spectrum = np.fft.rfft(values, axis=1)[:, : (values.shape[1] + 1) // 2]
    rates = 2j * np.pi * np.arange(spectrum.shape[1]).reshape(-1, *(1,) * (values.ndim - 2))
    spectrum = spectrum * np.exp(rates * delays[:, None]) * rates**derivative
    return np.fft.irfft(spectrum, STRIDE_FRAMES, axis=1) * (STRIDE_FRAMES / values.shape[1])
