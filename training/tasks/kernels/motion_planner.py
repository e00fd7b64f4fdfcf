"""The planner that reads its reference from motions planned beforehand: clips, leaps and cycles of a gait."""

from ....solver.kernels.algebra import clamp, splat, where
from ....solver.kernels.bridge import get_lane
from ....solver.kernels.compiling import stage
from ....solver.kernels.target import WIDTH
from .chance import only_lane
from .layout import TaskBatch
from .measuring import measure
from .orders import steer, yaw


@stage
def motion(batch: TaskBatch, advancing: bool) -> None:
    """The frames are laid along the steered heading, so a motion can be followed in any direction."""
    reference, heading = batch.reference, splat(0.0)
    if advancing:
        steer(batch)
    indices = clamp(reference.frame, 0.0, len(batch.frames) - 1)
    for lane in range(WIDTH):
        index = int(get_lane(indices, lane))
        index = batch.frames[index].next if advancing else index
        heading = where(only_lane(lane), batch.frames[index].heading, heading)
        _read_frame(batch, index, lane)
        _look_ahead(batch, index, lane)
    reference.heading_frame = yaw(reference.heading + heading)
    measure(batch)


@stage
def _read_frame(batch: TaskBatch, index: int, lane: int) -> None:
    reference, frame, here = batch.reference, batch.frames[index], only_lane(lane)
    reference.frame = where(here, splat(index), reference.frame)
    reference.orientation = where(here, frame.orientation, reference.orientation)
    reference.height = where(here, frame.height, reference.height)
    reference.velocity = where(here, frame.velocity, reference.velocity)
    reference.momentum = where(here, frame.momentum, reference.momentum)
    reference.over = where(here, frame.over, reference.over)
    reference.lying = where(here, frame.lying, reference.lying)
    reference.airborne = where(here, frame.airborne, reference.airborne)
    reference.phase = where(here, frame.phase, reference.phase)
    reference.goal_height = where(here, frame.goal_height, reference.goal_height)
    reference.goal_distance = where(here, frame.goal_distance, reference.goal_distance)
    for axis in range(len(batch.axes)):
        joint, given = batch.joint_references[axis], batch.frame_joints[index * len(batch.axes) + axis]
        joint.angle, joint.target = where(here, given.angle, joint.angle), where(here, given.target, joint.target)
    for leg in range(len(batch.feet)):
        foot = batch.foot_references[leg]
        foot.swing = where(here, batch.frame_feet[index * len(batch.feet) + leg].swing, foot.swing)
    for each in range(len(batch.links)):
        link = batch.link_references[each]
        link.centre = where(here, batch.frame_links[index * len(batch.links) + each].centre, link.centre)


@stage
def _look_ahead(batch: TaskBatch, now: int, lane: int) -> None:
    here, legs = only_lane(lane), len(batch.feet)
    for row in range(len(batch.lookaheads)):
        index = now
        for _ in range(batch.lookaheads[row].steps):
            index = batch.frames[index].next
        pose, frame = batch.coming_poses[row], batch.frames[index]
        turn = yaw(frame.heading - batch.frames[now].heading)
        pose.orientation = where(here, turn * frame.orientation, pose.orientation)
        pose.velocity = where(here, turn @ frame.velocity, pose.velocity)
        pose.height = where(here, frame.height, pose.height)
        for leg in range(legs):
            foot = batch.coming_feet[row * legs + leg]
            foot.position = where(here, turn @ batch.frame_feet[index * legs + leg].position, foot.position)
