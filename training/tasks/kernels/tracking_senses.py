"""The senses that tell a policy about the reference. None of them depends on which way the creature faces."""

from ....solver.kernels.algebra import Quat, Vec3, circle, conjugate, larger, sqrt, square, vector, where
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import stage
from .layout import TaskBatch
from .measuring import momentum_error, orientation_error
from .sense_rows import put, put_horizontal, put_vector

HARMONICS = (1, 2, 3, 4, 6)


@wide
def shortest(rotation: Quat) -> Vec3:
    """The vector part of whichever of its two quaternions turns the shorter way."""
    return where(rotation.w < 0.0, -rotation.v, rotation.v)


@stage
def phase(batch: TaskBatch, row: int) -> int:
    """How far the motion has got. It times a known move well, and means nothing in another."""
    for harmonic in HARMONICS:
        sine, cosine = circle(batch.reference.phase * harmonic)
        row = put_horizontal(batch, row, vector(sine, cosine, 0.0))
    return row


@stage
def tracking(batch: TaskBatch, row: int) -> int:
    """How far the body as a whole is from the reference, and which feet should be down."""
    reference, measured = batch.reference, batch.measured
    row = put_vector(batch, row, shortest(orientation_error(batch)))
    row = put_vector(batch, row, measured.drift + vector(0.0, 0.0, measured.height - reference.height))
    row = put_vector(batch, row, measured.velocity - reference.velocity)
    row = put_vector(batch, row, momentum_error(batch))
    row = put_vector(batch, row, vector(reference.velocity.z, reference.airborne, reference.over))
    for index in range(len(batch.feet)):
        row = put(batch, row, batch.foot_references[index].swing)
    return row


@stage
def pose_errors(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.axes)):
        if batch.patterns[index].acted:
            row = put(batch, row, batch.axes[index].angle - batch.joint_references[index].angle)
    return row


@stage
def coming_poses(batch: TaskBatch, row: int) -> int:
    """The root, the centre of mass and the feet after each lookahead, in the creature's own heading frame."""
    error, legs = orientation_error(batch), len(batch.feet)
    size = larger(sqrt(square(error.w) + square(error.v.z)), 1e-6)
    to_own = Quat(error.w / size, vector(0.0, 0.0, -error.v.z / size))
    now = to_own * error * batch.reference.orientation
    for index in range(len(batch.lookaheads)):
        pose = batch.coming_poses[index]
        row = put_vector(batch, row, shortest(to_own * pose.orientation * conjugate(now)))
        row = put(batch, put_vector(batch, row, to_own @ pose.velocity), pose.height - batch.measured.height)
        for leg in range(legs):
            row = put_vector(batch, row, to_own @ batch.coming_feet[index * legs + leg].position)
    return row


TRACKING_SENSES = (phase, tracking, pose_errors, coming_poses)
