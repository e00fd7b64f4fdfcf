"""What a policy can be told. Each sense fills its rows of `batch.senses` and returns the next free one.

To add one, write its function, name it in SENSES, and give its rows their names in `sense_names`.
"""

from ....solver.kernels.algebra import (
    circle,
    clamp,
    length,
    smaller,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.compiling import stage, switch
from .clambering import holds
from .layout import TaskBatch
from .measuring import above_ground, foot_place, in_frame
from .sense_rows import put, put_horizontal, put_vector
from .stride_terms import gait_blend, stride_errors
from .stroking import stroking
from .tracking_senses import TRACKING_SENSES
from .treading import treading
from .version_1 import VERSION_1_SENSES

GROUND_AHEAD = (-0.15, 0.15, 0.35, 0.6, 0.9)  # from each foot's home


@stage
def tilt(batch: TaskBatch, row: int) -> int:
    row = put_vector(batch, row, in_frame(batch.reference.up, batch.whole.orientation))
    return put(batch, put(batch, row, batch.measured.facing.y), batch.measured.height)


@stage
def velocities(batch: TaskBatch, row: int) -> int:
    row = put_vector(batch, row, batch.measured.velocity)
    row = put_vector(batch, row, in_frame(batch.link_states[0].motion.angular, batch.reference.heading_frame))
    row = put_vector(batch, row, in_frame(batch.whole.angular_momentum, batch.reference.heading_frame))
    return put_horizontal(batch, row, batch.measured.velocity_error)


@stage
def joint_angles(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.axes)):
        if batch.patterns[index].acted:
            row = put(batch, row, batch.axes[index].angle)
    return row


@stage
def joint_rates(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.axes)):
        if batch.patterns[index].acted:
            row = put(batch, row, batch.axes[index].speed)
    return row


@stage
def last_action(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.actions)):
        row = put(batch, row, batch.actions[index].smoothed)
    return row


@stage
def feet(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.feet)):
        foot = batch.feet[index]
        row = put_vector(batch, row, vector(foot.position.x, foot.position.y, smaller(foot.height, 0.3)))
    return row


@stage
def contacts(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.feet)):
        load = batch.feet[index].load * len(batch.feet)
        row = put(batch, row, load / (load + 1.0))
    return row


@stage
def ground_forces(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.feet)):
        row = put_vector(batch, row, batch.feet[index].force)
    return row


@stage
def joint_forces(batch: TaskBatch, row: int) -> int:
    for index in range(1, len(batch.links)):
        row = put_vector(batch, row, in_frame(batch.link_states[index].joint_force, batch.reference.heading_frame))
    return row


@stage
def muscle_state(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.muscles)):
        row = put(batch, row, batch.muscles[index].activation)
    return row


@stage
def clock(batch: TaskBatch, row: int) -> int:
    ticking = batch.gait.ticking
    for index in range(len(batch.feet)):
        sine, cosine = circle(batch.foot_references[index].phase)
        row = put_vector(batch, row, vector(sine * ticking, cosine * ticking, batch.foot_references[index].swing))
    return row


@stage
def order(batch: TaskBatch, row: int) -> int:
    reference, gait = batch.reference, batch.gait
    row = put_vector(batch, row, vector(reference.velocity.x, reference.velocity.y, reference.turning))
    return put_vector(batch, row, vector(gait.stepping, gait.duty, gait.crouch))


@stage
def gait(batch: TaskBatch, row: int) -> int:
    """Which gait the clock keeps: how nearly the legs of each side, and of each end, step together."""
    sides, ends = zero_vector(), zero_vector()
    for index in range(len(batch.feet)):
        home = batch.legs[index].home
        sine, cosine = circle(batch.foot_references[index].footfall)
        beat = vector(sine, cosine, 0.0) * (1 / len(batch.feet))
        sides, ends = sides + where(home.y > 0.0, beat, -beat), ends + where(home.x > 0.0, beat, -beat)
    return put_vector(batch, row, vector(length(sides), length(ends), batch.gait.cadence))


@stage
def weight_target(batch: TaskBatch, row: int) -> int:
    now, soon = batch.reference.weight - batch.measured.place, batch.order.weight - batch.measured.place
    return put_horizontal(batch, put_horizontal(batch, row, now), soon)


@stage
def foot_targets(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.feet)):
        foot, place = batch.foot_references[index], foot_place(batch, index)
        now, soon = foot.place - place, foot.goal - place
        row = put_horizontal(batch, put_horizontal(batch, row, now), soon)
    return row


@stage
def ground(batch: TaskBatch, row: int) -> int:
    """The ground's height along each leg's path, against its mean under the feet."""
    for index in range(len(batch.feet)):
        home = batch.legs[index].home
        for ahead in GROUND_AHEAD:
            point = batch.whole.root_to_centre + batch.reference.heading_frame @ vector(home.x + ahead, home.y, 0.0)
            rise = batch.measured.height - above_ground(batch, point)
            row = put(batch, row, where(abs(rise) < 1e-4, 0.0, clamp(rise, -1.0, 1.0)))
    return row


@stage
def wall(batch: TaskBatch, row: int) -> int:
    """Which way it would fall."""
    return put_vector(batch, row, in_frame(batch.whole.gravity, batch.reference.heading_frame))


@stage
def body_contacts(batch: TaskBatch, row: int) -> int:
    for index in range(len(batch.bodies)):
        load = length(batch.bodies[index].ground_force) * 5.0
        row = put(batch, row, load / (load + 1.0))
    return row


@stage
def slack(batch: TaskBatch, row: int) -> int:
    return put(batch, row, batch.reference.slack)


@stage
def leap(batch: TaskBatch, row: int) -> int:
    return put(batch, put(batch, row, batch.reference.goal_height), batch.reference.goal_distance)


SENSES = (
    tilt,
    velocities,
    joint_angles,
    joint_rates,
    last_action,
    feet,
    contacts,
    ground_forces,
    joint_forces,
    muscle_state,
    clock,
    order,
    gait,
    weight_target,
    foot_targets,
    ground,
    wall,
    body_contacts,
    slack,
    leap,
    stroking,
    stride_errors,
    gait_blend,
    treading,
    holds,
    *TRACKING_SENSES,
    *VERSION_1_SENSES,
)
sense = switch(SENSES)
