"""Featherstone's articulated-body algorithm: the inward and outward sweeps.

The book's first sweep is in `kinematics`. It folds the velocity products into each link's bias
force, so these two deal only with what the joints' own accelerations add, and are cheap to repeat.
"""

from .algebra import cross, dot, isotropic, zero_vector
from .compiling import stage
from .contact import touch_wrench, with_touch
from .joints import within_hard_stops
from .layout import Batch
from .spatial import Spatial, about_origin, at_point, free_acceleration, power, rigid_body, shifted, through_hinge
from .tethers import with_tether


@stage
def sweep_inertias(batch: Batch, pressed: int) -> None:
    """Gather each subtree's articulated inertia. With the bias force too, it would not fit in the registers."""
    place, subtree = pressed - 1, rigid_body(isotropic(0.0), zero_vector(), 0.0)
    tether = len(batch.tethers) - 1
    for index in range(len(batch.links) - 1, -1, -1):
        link, work = batch.links[index], batch.link_work[index]
        # Along a chain the subtree stays in registers; only side branches go through memory.
        if not link.carries_next:
            subtree = rigid_body(isotropic(0.0), zero_vector(), 0.0)
        subtree += rigid_body(work.inertia, work.centre * link.mass, link.mass)
        if link.branches:
            subtree += batch.branch_work[index].inertia
        if len(batch.medium_work):
            subtree += batch.medium_work[index].inertia
        while place >= 0 and batch.pressed[place].link == index:
            subtree = with_touch(subtree, batch.touches[batch.pressed[place].touch])
            place -= 1
        while tether >= 0 and batch.tether_points[tether].link == index:
            subtree = with_tether(subtree, batch.tether_work[tether])
            tether -= 1
        if index == 0:
            break
        for axis in range(link.axis_end - 1, link.first_axis - 1, -1):
            hinge = batch.axis_work[axis]
            subtree, hinge.coupling, hinge.yielding = through_hinge(subtree, hinge.direction, hinge.pass_inertia)
        subtree = shifted(subtree, work.arm)
        if link.parent != index - 1:
            branch = batch.branch_work[link.parent]
            branch.inertia = subtree if link.opens_branch else branch.inertia + subtree
    batch.branch_work[0].inertia = subtree


@stage
def sweep_forces(batch: Batch, pressed: int) -> None:
    """Gather each subtree's articulated bias force, and find the root's acceleration."""
    place, bias = pressed - 1, Spatial(zero_vector(), zero_vector())
    for index in range(len(batch.links) - 1, -1, -1):
        link, work = batch.links[index], batch.link_work[index]
        own = work.bias + batch.branch_work[index].bias if link.branches else work.bias
        while place >= 0 and batch.pressed[place].link == index:
            own -= touch_wrench(batch.touches[batch.pressed[place].touch])
            place -= 1
        bias = bias + own if link.carries_next else own
        if index == 0:
            break
        for axis in range(link.axis_end - 1, link.first_axis - 1, -1):
            hinge = batch.axis_work[axis]
            torque = hinge.pass_torque - dot(hinge.direction, bias.angular)
            bias += hinge.coupling * torque
            hinge.unforced = torque * hinge.yielding
        bias = about_origin(bias, work.arm)
        if link.parent != index - 1:
            branch = batch.branch_work[link.parent]
            branch.bias = bias if link.opens_branch else branch.bias + bias
    batch.link_work[0].acceleration = free_acceleration(batch.branch_work[0].inertia, bias)


@stage
def sweep_outwards(batch: Batch, stopped: bool) -> None:
    """Find each joint's and each link's acceleration; if `stopped`, no joint may pass its hard stop."""
    for index in range(1, len(batch.links)):
        link, work = batch.links[index], batch.link_work[index]
        parent = batch.link_work[link.parent].acceleration
        angular, linear = parent.angular, at_point(parent, work.arm)
        for axis in range(link.first_axis, link.axis_end):
            hinge = batch.axis_work[axis]
            acceleration = hinge.unforced - power(Spatial(angular, linear), hinge.coupling)
            if stopped:
                acceleration = within_hard_stops(batch, axis, acceleration)
            hinge.acceleration = acceleration
            angular += hinge.direction * acceleration
        work.acceleration = Spatial(angular, linear)


@stage
def sense_joint_forces(batch: Batch) -> None:
    """The net force from each link's parent: what its subtree's motion takes beyond the outside forces."""
    for index in range(len(batch.links)):
        work = batch.link_work[index]
        acceleration = work.acceleration.linear + cross(work.acceleration.angular, work.centre)
        batch.link_states[index].joint_force = work.bias.linear + acceleration * batch.links[index].mass
    for index in range(len(batch.links) - 1, 0, -1):
        batch.link_states[batch.links[index].parent].joint_force += batch.link_states[index].joint_force
    batch.link_states[0].joint_force = zero_vector()
