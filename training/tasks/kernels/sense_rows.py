"""Writing a sense's numbers. Each function returns the next free row."""

from ....solver.kernels.algebra import Vec3
from ....solver.kernels.compiling import inlined
from ....solver.kernels.lanes import Lanes
from .layout import TaskBatch


@inlined
def put(batch: TaskBatch, row: int, value: Lanes) -> int:
    batch.senses[row].value = value
    return row + 1


@inlined
def put_horizontal(batch: TaskBatch, row: int, value: Vec3) -> int:
    return put(batch, put(batch, row, value.x), value.y)


@inlined
def put_vector(batch: TaskBatch, row: int, value: Vec3) -> int:
    return put(batch, put_horizontal(batch, row, value), value.z)
