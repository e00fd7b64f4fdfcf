"""From the state to each link's pose, velocity and velocity-product forces.

The state holds the creature's centre of mass and momentum, not its root's position and velocity.
Those are worked out from the limbs' motion, so no error in the joints can ever move the whole.
"""

from .algebra import (
    about,
    as_matrix,
    cross,
    inverse,
    isotropic,
    plus_cross,
    splat,
    turned,
    where,
    with_point_mass,
    zero_vector,
)
from .compiling import stage
from .layout import Batch
from .spatial import Spatial, at_point


@stage
def _pose_links(batch: Batch) -> None:
    """As if the root stood still."""
    root = batch.link_states[0]
    root.position, root.rotation = zero_vector(), batch.whole.orientation
    root.motion = Spatial(zero_vector(), zero_vector())
    for index in range(1, len(batch.links)):
        link, state = batch.links[index], batch.link_states[index]
        parent = batch.link_states[link.parent]
        rotation, spin = parent.rotation, parent.motion.angular
        arm = batch.link_work[index].arm = rotation @ link.offset
        state.position, velocity = parent.position + arm, at_point(parent.motion, arm)
        for axis in range(link.first_axis, link.axis_end):
            local, joint = batch.joint_axes[axis].direction, batch.axes[axis]
            direction = batch.axis_work[axis].direction = rotation @ local
            spin += direction * joint.speed
            rotation *= about(local, joint.angle)
        state.rotation, state.motion = rotation, Spatial(spin, velocity)


@stage
def place_links(batch: Batch) -> None:
    whole = batch.whole
    given_motion = batch.link_states[0].motion
    centre, momentum, angular_momentum, inertia = zero_vector(), zero_vector(), zero_vector(), isotropic(0.0)

    # First the momentum that the limbs carry while the root stands still.
    _pose_links(batch)
    for index in range(len(batch.links)):
        link, state, work = batch.links[index], batch.link_states[index], batch.link_work[index]
        matrix = as_matrix(state.rotation)
        own_centre = work.centre = matrix @ link.centre
        own_inertia = work.inertia = turned(link.inertia, matrix)
        place, own_momentum = state.position + own_centre, at_point(state.motion, own_centre) * link.mass
        centre += place * link.mass
        momentum += own_momentum
        angular_momentum = plus_cross(angular_momentum + own_inertia @ state.motion.angular, place, own_momentum)
        inertia = with_point_mass(inertia + own_inertia, link.mass, place)
    angular_momentum -= cross(centre, momentum)
    inertia = with_point_mass(inertia, -1.0, centre)

    from_root = whole.from_root > 0.0
    whole.centre_error = where(from_root, whole.centre_error + centre, whole.centre_error)
    whole.velocity = where(from_root, momentum + at_point(given_motion, centre), whole.velocity)
    whole.angular_momentum = where(from_root, angular_momentum + inertia @ given_motion.angular, whole.angular_momentum)
    whole.from_root = splat(0.0)
    whole.root_to_centre = centre

    # Then the one rigid motion that makes the totals right.
    root_spin = inverse(inertia) @ (whole.angular_momentum - angular_momentum)
    root = Spatial(root_spin, whole.velocity - momentum - cross(root_spin, centre))
    for index in range(len(batch.links)):
        state = batch.link_states[index]
        state.motion += Spatial(root_spin, at_point(root, state.position))


@stage
def find_bias_forces(batch: Batch) -> None:
    """Newton-Euler with no joint accelerating, in a frame that falls freely, where nothing has weight."""
    for index in range(len(batch.links)):
        link, work = batch.links[index], batch.link_work[index]
        if index == 0:
            spin, angular, linear = batch.link_states[0].motion.angular, zero_vector(), zero_vector()
        else:
            spin, coasting = batch.link_states[link.parent].motion.angular, batch.link_work[link.parent].coasting
            angular, linear = coasting.angular, plus_cross(at_point(coasting, work.arm), spin, cross(spin, work.arm))
            for axis in range(link.first_axis, link.axis_end):
                turning = batch.axis_work[axis].direction * batch.axes[axis].speed
                angular = plus_cross(angular, spin, turning)
                spin += turning
        centre, inertia = work.centre, work.inertia
        force = plus_cross(plus_cross(linear, angular, centre), spin, cross(spin, centre)) * link.mass
        torque = plus_cross(plus_cross(inertia @ angular, spin, inertia @ spin), centre, force)
        work.coasting, work.bias = Spatial(angular, linear), Spatial(torque, force)
        work.inertia = with_point_mass(inertia, link.mass, centre)
