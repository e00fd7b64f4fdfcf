"""Frozen: two senses that policies and task files of version 1 name. No task of the catalogue uses them.

They are in the world's axes, and take the reference for zero unless it is a planned motion.
"""

from ....solver.kernels.algebra import circle, conjugate, vector, where
from ....solver.kernels.compiling import stage
from .layout import TaskBatch
from .sense_rows import put, put_horizontal, put_vector


@stage
def reference(batch: TaskBatch, row: int) -> int:
    wanted, whole, measured, planned = batch.reference, batch.whole, batch.measured, min(len(batch.frames), 1)
    for beats in (1, 2, 3, 4, 6):
        sine, cosine = circle(wanted.phase * beats)
        row = put_horizontal(batch, row, vector(sine, cosine, 0.0))
    turn = whole.orientation * conjugate(wanted.heading_frame * wanted.orientation)
    row = put_vector(batch, row, where(turn.w < 0.0, -turn.v, turn.v) * planned)
    row = put_horizontal(batch, row, measured.drift * planned)
    row = put(batch, row, measured.height - wanted.height * planned)
    row = put_vector(batch, row, whole.velocity - wanted.heading_frame @ wanted.velocity * planned)
    row = put_vector(batch, row, whole.angular_momentum - wanted.heading_frame @ wanted.momentum)
    row = put_vector(batch, row, vector(wanted.velocity.z, wanted.airborne, wanted.over))
    for index in range(len(batch.feet)):
        row = put(batch, row, batch.foot_references[index].swing)
    return row


@stage
def joint_errors(batch: TaskBatch, row: int) -> int:
    planned = min(len(batch.frames), 1)
    for index in range(len(batch.axes)):
        if batch.patterns[index].acted:
            row = put(batch, row, batch.axes[index].angle - batch.joint_references[index].angle * planned)
    return row


VERSION_1_SENSES = (reference, joint_errors)
