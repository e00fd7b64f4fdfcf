"""Joint angles that meet goals, by damped least squares within the joints' limits, each frame on its own."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from .jacobian import ROOT_DOFS, Jacobian
from .posing import Array, Pose, pose_frames
from .rotations import turns_between

AT_LIMIT_DAMPING = 1e3  # holds an angle that is pressed against its limit, so that the others make up for it
LARGEST_STEP = 0.4  # radians, or leg lengths

# For a pose: what is still missing, as (frames, goals, 3), each with its Jacobian, as (frames, goals, 3, dofs).
Goals = Callable[[Pose, Jacobian], Iterable[tuple[Array, Array]]]


def inverse_kinematics(
    creature: Creature,
    goals: Goals,
    start: tuple[ArrayLike, ArrayLike, Array],
    axes: Array,
    limits: Array,
    *,
    bends: Array | None = None,
    moves_root: bool = False,
    damping: float = 6e-3,
    restraint: Array | float = 0.0,
    preferred: Array | None = None,
    iterations: int = 16,
) -> tuple[Array, Array]:
    """Root positions and joint angles, from a `start` with a row of angles for each frame, as `pose_frames` takes it.

    Only `axes` turn, within their columns of `limits` (2, joint angles). `restraint` draws them towards the
    `preferred` angles, or the stance.
    """
    frames, (lower, upper) = len(start[2]), limits[:, axes]
    roots, rotations, angles = np.broadcast_to(start[0], (frames, 3)), start[1], start[2].copy()
    dofs = np.r_[:3, ROOT_DOFS + axes]
    scales = np.r_[[creature.length_scale * moves_root] * 3, np.ones(len(axes))]
    for _ in range(iterations):
        pose, own = pose_frames(creature, roots, rotations, angles, bends), angles[:, axes]
        errors, rows = (np.hstack(each) for each in zip(*goals(pose, Jacobian(creature, pose)), strict=True))
        jacobian = (rows[..., dofs] * scales).reshape(frames, -1, len(dofs))
        downhill = (errors.reshape(frames, 1, -1) @ jacobian)[:, 0]
        downhill[:, 3:] -= restraint * (own if preferred is None else own - preferred[:, axes])
        pressed = np.where(downhill[:, 3:] < 0, own <= lower, own >= upper)
        diagonal = np.c_[np.full((frames, 3), not moves_root), damping + restraint + AT_LIMIT_DAMPING * pressed]
        normal = jacobian.swapaxes(1, 2) @ jacobian + diagonal[..., None] * np.eye(len(dofs))
        step = np.linalg.solve(normal, downhill[..., None])[..., 0]
        step *= scales * LARGEST_STEP / abs(step).max(1, keepdims=True, initial=LARGEST_STEP)
        roots, angles[:, axes] = roots + step[:, :3], np.clip(own + step[:, 3:], lower, upper)
    return roots, angles


def joint_angles(creature: Creature, rotations: Array) -> Array:
    """(frames, joint angles) that turn each body on its parent as nearly as it can to (frames, bodies, 3, 3)."""
    bodies, parents = np.arange(1, len(creature.bodies)), np.array(creature.parents[1:], int)
    bends = rotations[:, parents].swapaxes(2, 3) @ rotations[:, bodies]

    def goals(pose: Pose, jacobian: Jacobian) -> Iterable[tuple[Array, Array]]:
        missing = turns_between(pose.rotations[:, bodies], pose.rotations[:, parents] @ bends)
        yield missing, jacobian.angular(bodies) - jacobian.angular(parents)

    start = np.zeros(3), (1, 0, 0, 0), np.zeros((len(rotations), len(creature.axes)))
    return inverse_kinematics(creature, goals, start, np.arange(len(creature.axes)), creature.ranges, damping=1e-6)[1]
