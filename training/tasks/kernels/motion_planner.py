"""The planner that reads its reference from motions planned beforehand: clips, leaps and cycles of a gait."""

from ....solver.kernels.algebra import clamp
from ....solver.kernels.compiling import stage
from .layout import TaskBatch
from .measuring import measure
from .orders import steer, yaw


@stage
def motion(batch: TaskBatch, advancing: bool) -> None:
    """The frames are laid along the steered heading, so a motion can be followed in any direction."""
    reference = batch.reference
    reference.frame = clamp(reference.frame, 0.0, len(batch.frames) - 1)
    if advancing:
        steer(batch)
        reference.frame = batch.frames[reference.frame].next
    read_frame(batch)
    _look_ahead(batch)
    measure(batch)


@stage
def read_frame(batch: TaskBatch) -> None:
    reference, index, frame = batch.reference, batch.reference.frame, batch.frames[batch.reference.frame]
    reference.heading_frame, reference.orientation = yaw(reference.heading + frame.heading), frame.orientation
    reference.height, reference.velocity, reference.momentum = frame.height, frame.velocity, frame.momentum
    reference.over, reference.lying, reference.airborne = frame.over, frame.lying, frame.airborne
    reference.phase, reference.goal_height, reference.goal_distance = (
        frame.phase,
        frame.goal_height,
        frame.goal_distance,
    )
    for axis in range(len(batch.axes)):
        joint, given = batch.joint_references[axis], batch.frame_joints[index * len(batch.axes) + axis]
        joint.angle, joint.target = given.angle, given.target
    for leg in range(len(batch.feet)):
        batch.foot_references[leg].swing = batch.frame_feet[index * len(batch.feet) + leg].swing
    for link in range(len(batch.links)):
        batch.link_references[link].centre = batch.frame_links[index * len(batch.links) + link].centre


@stage
def _look_ahead(batch: TaskBatch) -> None:
    now, legs = batch.reference.frame, len(batch.feet)
    for row in range(len(batch.lookaheads)):
        index = now
        for _ in range(batch.lookaheads[row].steps):
            index = batch.frames[index].next
        pose, frame = batch.coming_poses[row], batch.frames[index]
        turn = yaw(frame.heading - batch.frames[now].heading)
        pose.orientation, pose.velocity, pose.height = turn * frame.orientation, turn @ frame.velocity, frame.height
        for leg in range(legs):
            batch.coming_feet[row * legs + leg].position = turn @ batch.frame_feet[index * legs + leg].position
