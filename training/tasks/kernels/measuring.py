"""Measures where a creature and its feet are, once a step."""

from ....solver.kernels.algebra import (
    Quat,
    Vec3,
    across,
    clamp,
    conjugate,
    dot,
    floor,
    fraction,
    length,
    smaller,
    splat,
    sqrt,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.height_fields import FAR
from ....solver.kernels.lanes import Lanes, Real
from ....solver.kernels.spatial import at_point
from ....solver.kernels.surfaces import height_above_ground
from ....solver.units import STEP
from .layout import TaskBatch


@wide
def in_frame(world: Vec3, frame: Quat) -> Vec3:
    return conjugate(frame) @ world


@wide
def horizontal(v: Vec3) -> Vec3:
    return vector(v.x, v.y, 0.0)


@stage
def above_ground(batch: TaskBatch, point: Vec3) -> Lanes:
    """Straight up from the ground or from a solid that has been surveyed, for a point relative to the root."""
    above, heights = height_above_ground(batch, point), batch.survey_heights
    for index in range(len(batch.surveys)):
        survey, place = batch.surveys[index], batch.whole.centre + point - batch.whole.root_to_centre
        u = clamp((place.x - survey.x) * survey.per_spacing, 0.0, survey.side - 1.001)
        v = clamp((place.y - survey.y) * survey.per_spacing, 0.0, survey.side - 1.001)
        node, u, v = survey.first + floor(u) * survey.side + floor(v), fraction(u), fraction(v)
        near = heights[node].height * (1.0 - v) + heights[node + 1.0].height * v
        far = heights[node + survey.side].height * (1.0 - v) + heights[node + survey.side + 1.0].height * v
        above = smaller(above, place.z - near - (far - near) * u)
    return above


@inlined
def clearance(batch: TaskBatch, point: Vec3) -> Lanes:
    """Along the reference's up, for a point relative to the root."""
    return above_ground(batch, point) * batch.reference.up.z


@inlined
def foot_place(batch: TaskBatch, leg: int) -> Vec3:
    """Over the ground, from where that foot stood."""
    return horizontal(batch.measured.place + batch.feet[leg].position - batch.legs[leg].home)


@stage
def measure(batch: TaskBatch) -> None:
    whole, measured, up = batch.whole, batch.measured, batch.reference.up
    frame = batch.reference.heading_frame
    measured.velocity = in_frame(whole.velocity - batch.reference.ground_velocity, frame)
    measured.upright = dot(whole.orientation @ vector(0.0, 0.0, 1.0), up)
    measured.place = horizontal(whole.centre + whole.centre_error - batch.settings.stance_centre)
    facing = zero_vector()
    for index in range(len(batch.feet)):
        batch.feet[index].force = zero_vector()
    for index in range(len(batch.roles)):
        role = batch.roles[index]
        facing += (batch.link_states[batch.body_shapes[index].link].rotation @ vector(1.0, 0.0, 0.0)) * role.trunk
        if role.leg >= 0:
            batch.feet[role.leg].force += batch.bodies[index].ground_force
    measured.facing = in_frame(facing, frame)

    # Height is taken over the ground under the feet, so that a step in the ground makes no jump in it.
    over_ground = splat(0.0)
    for index in range(len(batch.feet)):
        leg, foot = batch.legs[index], batch.feet[index]
        middle, height, glide = zero_vector(), splat(FAR), splat(FAR)
        for each in range(leg.first_sole, leg.sole_end):
            sole = batch.soles[each]
            state = batch.link_states[sole.link]
            lever = state.rotation @ sole.centre - up * sole.radius
            above, velocity = clearance(batch, state.position + lever), across(at_point(state.motion, lever), up)
            point = (state.position + lever - whole.root_to_centre) * (1 / (leg.sole_end - leg.first_sole))
            middle, height, glide = middle + point, smaller(height, above), smaller(glide, dot(velocity, velocity))
            over_ground += (above * (1 / (leg.sole_end - leg.first_sole)) - dot(point, up)) * (1 / len(batch.feet))
        foot.position, foot.height, foot.glide = in_frame(middle, frame), height, glide
        foot.load = where(batch.settings.gripping > 0.0, length(foot.force), foot.force.z)
        foot.force = in_frame(foot.force, frame)
    measured.height = over_ground if len(batch.feet) else clearance(batch, whole.root_to_centre)
    tall = clamp((measured.height / batch.settings.stance_centre.z - 0.55) * (1 / 0.3), 0.0, 1.0)
    measured.risen = tall * clamp((measured.upright - 0.4) * (1 / 0.45), 0.0, 1.0)


@stage
def filter_velocity_error(batch: TaskBatch) -> None:
    measured = batch.measured
    error = horizontal(measured.velocity - batch.reference.velocity - batch.reference.sway)
    measured.velocity_error += (error - measured.velocity_error) * (STEP / batch.tuning.stride_time)


@stage
def integrate_drift(batch: TaskBatch) -> None:
    measured, reference = batch.measured, batch.reference
    forgotten = measured.drift * ((1.0 - reference.airborne) / batch.tuning.drift_time)
    measured.drift += (horizontal(measured.velocity - reference.velocity) - forgotten) * STEP


@inlined
def orientation_error(batch: TaskBatch) -> Quat:
    """The rotation that takes the root from how it should be to how it is, in the heading frame."""
    reference = batch.reference
    return conjugate(reference.heading_frame) * batch.whole.orientation * conjugate(reference.orientation)


@inlined
def momentum_error(batch: TaskBatch) -> Vec3:
    return in_frame(batch.whole.angular_momentum, batch.reference.heading_frame) - batch.reference.momentum


@wide
def squared(v: Vec3) -> Lanes:
    return dot(v, v)


@wide
def huber(squared_error: Lanes, scale: Real) -> Lanes:
    """Quadratic within `scale`, then linear: small errors still count, and large ones leave some reward."""
    return sqrt(squared_error + scale * scale) - scale
