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
    with_point_mass,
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
def about_origin(wrench: Spatial, lever: Vec3) -> Spatial:
    """The same wrench about a new origin, from which the old one lies at `lever`."""
    return Spatial(plus_cross(wrench.angular, lever, wrench.linear), wrench.linear)


@wide
@dataclass
class Articulated(Linear):
    """A subtree's inertia. For an acceleration (alpha, a) of its top body it needs, beyond its bias force:

    torque = rotational @ alpha + coupling @ a
    force  = coupling.T @ alpha + translational @ a
    """

    rotational: Sym3
    coupling: Mat3
    translational: Sym3


@wide
def wrench_for(body: Articulated, acceleration: Spatial) -> Spatial:
    return Spatial(
        body.rotational @ acceleration.angular + body.coupling @ acceleration.linear,
        transposed(body.coupling) @ acceleration.angular + body.translational @ acceleration.linear,
    )


@wide
def rigid_body(inertia: Sym3, first_moment: Vec3, mass: Real) -> Articulated:
    h, zero = first_moment, lanes(0.0)
    return Articulated(
        inertia, Mat3(Vec3(zero, -h.z, h.y), Vec3(h.z, zero, -h.x), Vec3(-h.y, h.x, zero)), isotropic(mass)
    )


def _plus_lever_cross(start: Mat3, lever: Vec3, rows: Mat3) -> Mat3:
    return Mat3(
        plus_cross(start.x, lever, rows.x), plus_cross(start.y, lever, rows.y), plus_cross(start.z, lever, rows.z)
    )


@wide
def shifted(body: Articulated, lever: Vec3) -> Articulated:
    """The same subtree about a new origin, from which the old one lies at `lever`."""
    half_way = _plus_lever_cross(body.rotational.full(), lever, body.coupling)
    coupling = transposed(_plus_lever_cross(transposed(body.coupling), lever, body.translational.full()))
    rotational = symmetric(_plus_lever_cross(transposed(half_way), lever, coupling))
    return Articulated(rotational, coupling, body.translational)


def _plus_outer(body: Articulated, a: Spatial, b: Spatial) -> Articulated:
    """For parallel `a` and `b`."""
    rotational, translational = symmetric(outer(a.angular, b.angular)), symmetric(outer(a.linear, b.linear))
    return body + Articulated(rotational, outer(a.angular, b.linear), translational)


@wide
def with_contact(body: Articulated, lever: Vec3, mass: Real, normal: Vec3, extra: Lanes) -> Articulated:
    """With an implicit contact: a point that has `mass`, and `extra` along the normal."""
    body = Articulated(with_point_mass(body.rotational, mass, lever), body.coupling, body.translational)
    line = wrench_at(lever, normal)
    return _plus_outer(body + rigid_body(isotropic(0.0), lever * mass, mass), line * extra, line)


@wide
def through_hinge(body: Articulated, axis: Vec3, added: Lanes) -> tuple[Articulated, Spatial, Lanes]:
    """What is felt on the parent's side of a hinge that has `added` inertia; also U / D and 1 / D of the book."""
    reaction = Spatial(body.rotational @ axis, transposed(body.coupling) @ axis)
    yielding = 1.0 / larger(dot(axis, reaction.angular) + added, 1e-15)
    coupling = reaction * yielding
    return _plus_outer(body, -coupling, reaction), coupling, yielding


@wide
def free_acceleration(body: Articulated, bias: Spatial) -> Spatial:
    """The acceleration of a body that nothing holds, by block elimination."""
    mobility = inverse(body.translational)
    carried = times_transposed(body.coupling, mobility.full())
    turning = body.rotational - symmetric(times_transposed(carried, body.coupling))
    angular = inverse(turning) @ (carried @ bias.linear - bias.angular)
    return Spatial(angular, -(mobility @ (bias.linear + transposed(body.coupling) @ angular)))
