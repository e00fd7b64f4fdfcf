"""Featherstone's six-dimensional algebra, in world-aligned axes about a body's pivot.

With every frame aligned to the world, passing a quantity from child to parent is a shift with no rotation.
"""

from dataclasses import dataclass

from .algebra import (
    Linear,
    Mat3,
    Sym3,
    Vec3,
    cross,
    dot,
    inverse,
    isotropic,
    larger,
    outer,
    plus_cross,
    symmetric,
    times_transposed,
    transposed,
)
from .bridge import wide
from .lanes import Lanes, Real, lanes


@wide
@dataclass
class Spatial(Linear):
    """A motion (spin, velocity of the pivot) or a wrench (torque about the pivot, force)."""

    angular: Vec3
    linear: Vec3


@wide
def at_point(motion: Spatial, lever: Vec3) -> Vec3:
    return plus_cross(motion.linear, motion.angular, lever)


@wide
def wrench_at(lever: Vec3, force: Vec3) -> Spatial:
    return Spatial(cross(lever, force), force)


@wide
def power(motion: Spatial, wrench: Spatial) -> Lanes:
    return dot(motion.angular, wrench.angular) + dot(motion.linear, wrench.linear)


@wide
@dataclass
class Articulated(Linear):
    """The wrench that a subtree needs for an acceleration (alpha, a) of its top body:

    torque = rotational @ alpha + coupling @ a + bias.angular
    force  = coupling.T @ alpha + translational @ a + bias.linear
    """

    rotational: Sym3
    coupling: Mat3
    translational: Sym3
    bias: Spatial


@wide
def rigid_body(inertia: Sym3, first_moment: Vec3, mass: Real, bias: Spatial) -> Articulated:
    h, zero = first_moment, lanes(0.0)
    return Articulated(
        inertia, Mat3(Vec3(zero, -h.z, h.y), Vec3(h.z, zero, -h.x), Vec3(-h.y, h.x, zero)), isotropic(mass), bias
    )


def _plus_lever_cross(start: Mat3, lever: Vec3, rows: Mat3) -> Mat3:
    return Mat3(
        plus_cross(start.x, lever, rows.x), plus_cross(start.y, lever, rows.y), plus_cross(start.z, lever, rows.z)
    )


@wide
def shifted(body: Articulated, lever: Vec3) -> Articulated:
    """The same subtree about a new origin, from which the old one lies at `lever`."""
    coupling = transposed(_plus_lever_cross(transposed(body.coupling), lever, body.translational.full()))
    half_way = _plus_lever_cross(body.rotational.full(), lever, body.coupling)
    rotational = symmetric(_plus_lever_cross(transposed(half_way), lever, coupling))
    bias = Spatial(plus_cross(body.bias.angular, lever, body.bias.linear), body.bias.linear)
    return Articulated(rotational, coupling, body.translational, bias)


@wide
def point_load(inertia: Sym3, force: Vec3, lever: Vec3) -> Articulated:
    """A point that resists acceleration with `inertia` and is pushed by `force`: an implicit contact."""
    rows = inertia.full()
    coupling = transposed(Mat3(cross(lever, rows.x), cross(lever, rows.y), cross(lever, rows.z)))
    rotational = symmetric(Mat3(cross(lever, coupling.x), cross(lever, coupling.y), cross(lever, coupling.z)))
    return Articulated(rotational, coupling, inertia, wrench_at(lever, -force))


@wide
def through_hinge(body: Articulated, axis: Vec3, torque: Lanes, added: Lanes) -> tuple[Articulated, Spatial, Lanes]:
    """What is felt on the parent's side of a hinge that applies `torque` and has `added` inertia.

    Also U / D and u / D of the book: the joint's acceleration is `u / D - power(parent's, U / D)`.
    """
    reaction = Spatial(body.rotational @ axis, transposed(body.coupling) @ axis)
    yielding = 1.0 / larger(dot(axis, reaction.angular) + added, 1e-15)
    coupling = reaction * yielding
    unforced = (torque - dot(axis, body.bias.angular)) * yielding
    felt = Articulated(
        body.rotational - symmetric(outer(coupling.angular, reaction.angular)),
        body.coupling - outer(coupling.angular, reaction.linear),
        body.translational - symmetric(outer(coupling.linear, reaction.linear)),
        body.bias + reaction * unforced,
    )
    return felt, coupling, unforced


@wide
def free_acceleration(body: Articulated) -> Spatial:
    """The acceleration of a body that nothing holds, by block elimination."""
    mobility = inverse(body.translational)
    carried = times_transposed(body.coupling, mobility.full())
    turning = body.rotational - symmetric(times_transposed(carried, body.coupling))
    angular = inverse(turning) @ (carried @ body.bias.linear - body.bias.angular)
    return Spatial(angular, -(mobility @ (body.bias.linear + transposed(body.coupling) @ angular)))
