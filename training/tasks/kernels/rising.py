"""The planner for getting up. A planned way up waits at its first frame until the body has rolled on to its belly."""

from ....solver.kernels.algebra import Quat, clamp, conjugate, larger, length, splat, sqrt, square, vector, where
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Mask
from ....solver.units import STEP
from .endings import lost
from .layout import TaskBatch
from .measuring import horizontal, measure, orientation_error
from .motion_planner import read_frame
from .orders import approach

GATHERING = 0.6  # radians in a unit of time, at which the joints go from where they fell to the first frame
# Squared sines of half an angle: it must be within 26 degrees of its belly, and within 40 counting its pitch, since a
# deep chest props its front up.
BELLY_DOWN, PROPPED = 0.05, 0.117
CALM = 0.5  # the fastest spin from which it begins to rise


@stage
def way_up(batch: TaskBatch, advancing: bool) -> None:
    reference, episode = batch.reference, batch.episode
    begins = episode.age < 0.5
    reference.frame = clamp(reference.frame, 0.0, len(batch.frames) - 1)
    if advancing:
        goes_on = (reference.rolling < 0.5) | _is_ready(batch)
        later = where(goes_on, batch.frames[reference.frame].next, reference.frame)
        later = where((reference.rolling < 0.5) & lost(batch, len(batch.feet)), 0.0, later)
        reference.frame = where(begins, reference.frame, later)
    read_frame(batch)
    rolling = reference.phase < 1e-6
    for axis in range(len(batch.axes)):
        joint = batch.joint_references[axis]
        last = where(begins | (reference.rolling < 0.5), batch.axes[axis].angle, joint.gathered)
        joint.gathered = where(rolling, approach(last, joint.angle, GATHERING * STEP * advancing), joint.angle)
        joint.angle, joint.target = joint.gathered, joint.target + joint.gathered - joint.angle
    reference.rolling = where(rolling, 1.0, 0.0)
    reference.slack = clamp(1.0 - episode.down_time / batch.tuning.rising_time, 0.0, reference.rolling)
    reference.heading_frame = _own_heading(batch)
    measure(batch)
    # Only rolling counts as being down, so that trying to rise is never worse than lying still.
    episode.down_time -= where(rolling, 0.0, STEP * advancing)


@stage
def _is_ready(batch: TaskBatch) -> Mask:
    first, left = batch.reference.frame * len(batch.axes), splat(0.0)
    for axis in range(len(batch.axes)):
        left = larger(left, abs(batch.joint_references[axis].angle - batch.frame_joints[first + axis].angle))
    is_calm = length(batch.link_states[0].motion.angular) < CALM
    turn = orientation_error(batch).v
    rolled = square(turn.x) + square(turn.z)
    return (rolled < BELLY_DOWN) & (rolled + square(turn.y) < PROPPED) & (left < 0.1) & is_calm


@stage
def _own_heading(batch: TaskBatch) -> Quat:
    """It may get up facing any way. On its back or its side, it heads the way that it will once it has rolled."""
    ahead = horizontal(batch.whole.orientation @ (conjugate(batch.reference.orientation) @ vector(1.0, 0.0, 0.0)))
    size = length(ahead) + 1e-6
    w, z = where(ahead.x > 0.0, size + ahead.x, ahead.y), where(ahead.x > 0.0, ahead.y, size - ahead.x)
    scale = 1.0 / sqrt(square(w) + square(z))
    return Quat(w * scale, vector(0.0, 0.0, z * scale))
