"""Featherstone's articulated-body algorithm: the inward and outward sweeps.

The book's first sweep is in `kinematics`. It folds the velocity products into each link's bias
force, so these two deal only with what the joints' own accelerations add, and are cheap to repeat.
"""

from .algebra import cross, isotropic, zero_vector
from .compiling import stage
from .contact import touch_load
from .joints import within_hard_stops
from .layout import Batch
from .spatial import Spatial, at_point, free_acceleration, power, rigid_body, shifted, through_hinge


@stage
def sweep_inwards(batch: Batch, touch_count: int) -> None:
    """Gather each subtree's articulated inertia and bias force, and find the root's acceleration."""
    touch = touch_count - 1
    subtree = rigid_body(isotropic(0.0), zero_vector(), 0.0, Spatial(zero_vector(), zero_vector()))
    for index in range(len(batch.links) - 1, -1, -1):
        link, work = batch.links[index], batch.link_work[index]
        own = rigid_body(work.inertia, work.centre * link.mass, link.mass, work.bias)
        # Along a chain the subtree stays in registers; only side branches go through memory.
        subtree = subtree + own if link.carries_next else own
        if link.branches:
            subtree += batch.branch_work[index].subtree
        while touch >= 0 and batch.touches[touch].link == index:
            subtree += touch_load(batch.touches[touch])
            touch -= 1
        if index == 0:
            break
        for axis in range(link.axis_end - 1, link.first_axis - 1, -1):
            hinge = batch.axis_work[axis]
            subtree, hinge.coupling, hinge.unforced = through_hinge(
                subtree, hinge.direction, hinge.pass_torque, hinge.pass_inertia
            )
        subtree = shifted(subtree, work.arm)
        if link.parent != index - 1:
            branch = batch.branch_work[link.parent]
            branch.subtree = subtree if link.opens_branch else branch.subtree + subtree
    batch.link_work[0].acceleration = free_acceleration(subtree)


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
