"""The costs and the sense of keeping to planned strides. None charges for what the strides themselves do."""

from ....solver.kernels.algebra import Vec3, smaller, splat, square, vector, where
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes
from .layout import TaskBatch
from .measuring import huber, orientation_error, squared
from .orders import is_index
from .sense_rows import put, put_vector
from .tracking_senses import shortest


@inlined
def _foot_error(batch: TaskBatch, leg: int) -> Vec3:
    foot = batch.feet[leg]
    return vector(foot.position.x, foot.position.y, foot.height) - batch.foot_references[leg].position


@inlined
def _velocity_error(batch: TaskBatch) -> Vec3:
    return batch.measured.velocity - batch.reference.velocity - batch.reference.sway


@stage
def footing(batch: TaskBatch, legs: int) -> Lanes:
    """Weight on a foot that should swing, or a foot in the air that should stand."""
    total = splat(0.0)
    for leg in range(legs):
        foot, wanted = batch.feet[leg], batch.foot_references[leg]
        down = smaller(foot.load * (legs * 6.0), 1.0)
        total += smaller(wanted.swing * 2.0, 1.0) * down + wanted.stands * (1.0 - down) * smaller(
            0.5 + foot.height * 25.0, 1.5
        )
    return total * (1 / max(legs, 1))


@stage
def foot_paths(batch: TaskBatch, legs: int) -> Lanes:
    """Feet off their paths; most of all in height, as they must be free to catch a fall."""
    total = splat(0.0)
    for leg in range(legs):
        error = _foot_error(batch, leg)
        total += squared(error) + 4.0 * square(error.z)
    return huber(total * (1 / max(legs, 1)), 0.03)


@stage
def bounce(batch: TaskBatch, legs: int) -> Lanes:
    """The centre of mass not rising and falling with the stride."""
    return huber(
        square(batch.measured.height - batch.reference.height) + 0.15 * square(_velocity_error(batch).z), 0.015
    )


@stage
def exertion(batch: TaskBatch, legs: int) -> Lanes:
    """Activation squared, by each muscle's volume, as a large one burns more."""
    total = splat(0.0)
    for index in range(len(batch.muscles)):
        total += square(batch.muscles[index].activation) * batch.muscle_volumes[index].share
    return total


@stage
def stride_errors(batch: TaskBatch, row: int) -> int:
    """How far the root, the centre of mass and the feet are from the stride's."""
    row = put_vector(batch, put_vector(batch, row, shortest(orientation_error(batch))), _velocity_error(batch))
    row = put(batch, row, batch.measured.height - batch.reference.height)
    for leg in range(len(batch.feet)):
        row = put_vector(batch, row, _foot_error(batch, leg))
    return row


@stage
def gait_blend(batch: TaskBatch, row: int) -> int:
    """How much of the reference is of each gait."""
    for index in range(len(batch.gaits)):
        share = splat(0.0)
        for each in range(len(batch.blends)):
            blend = batch.blends[each]
            share += where(is_index(batch.strides[blend.stride].gait, index), blend.weight, 0.0)
        row = put(batch, row, share * batch.gait.stepping)
    return row


STRIDE_COSTS = (footing, foot_paths, bounce, exertion)
