"""Numbers, vectors, rotations and 3 x 3 matrices, a creature to a lane."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar, overload

from .bridge import wide
from .lanes import Lanes, Mask, Real, Wide, lanes, select

W = TypeVar("W", bound=Wide)


@overload
def where(mask: Mask, chosen: Real, otherwise: Real) -> Lanes: ...
@overload
def where(mask: Mask, chosen: W, otherwise: W) -> W: ...
@wide
def where(mask: Mask, chosen: Any, otherwise: Any) -> Any:
    return select(mask, chosen, otherwise)


@wide
def splat(value: Real) -> Lanes:
    return lanes(value)


@wide
def larger(a: Lanes, b: Real) -> Lanes:
    """The maximum; `b` if either is NaN."""
    return where(a > b, a, b)


@wide
def smaller(a: Lanes, b: Real) -> Lanes:
    return where(a < b, a, b)


@wide
def clamp(value: Lanes, low: Real, high: Real) -> Lanes:
    return smaller(larger(value, low), high)


@wide
def square(value: Lanes) -> Lanes:
    return value * value


@wide
def sqrt(value: Lanes) -> Lanes:
    return value.call("sqrt")


@wide
def floor(value: Lanes) -> Lanes:
    return value.call("floor")


@wide
def fraction(value: Lanes) -> Lanes:
    return value - floor(value)


@wide
def hashed(seed: Lanes, counter: Lanes) -> Lanes:
    return seed.hashed(counter)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    total = lanes(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


@wide
def sine_cosine(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Exact to float32 within a quarter turn of zero, and within 0.002 for half a turn."""
    series = [(-1) ** (power // 2) / math.factorial(power) for power in range(12)]
    squared = square(angle)
    return angle * _polynomial(squared, series[1::2]), _polynomial(squared, series[::2])


@wide
def circle(turns: Lanes) -> tuple[Lanes, Lanes]:
    """The sine and cosine of any number of whole turns."""
    sine, cosine = sine_cosine((turns - floor(turns + 0.5)) * math.pi)
    return 2.0 * sine * cosine, square(cosine) - square(sine)


@wide
def exp(value: Lanes) -> Lanes:
    doublings = clamp(value * (1 / math.log(2)), -120.0, 120.0)
    whole = floor(doublings + 0.5)
    series = [math.log(2) ** power / math.factorial(power) for power in range(7)]
    return whole.two_to_the() * _polynomial(doublings - whole, series)


class Linear(Wide):
    """Adds, subtracts and scales member by member."""

    def _parts(self) -> list[Any]:
        return [getattr(self, name) for name in self.members()]

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self._parts(), other._parts(), strict=True)))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*(a - b for a, b in zip(self._parts(), other._parts(), strict=True)))

    def __mul__(self, factor: Real) -> Self:
        return type(self)(*(part * factor for part in self._parts()))

    def __neg__(self) -> Self:
        return type(self)(*(-part for part in self._parts()))


@wide
@dataclass
class Vec3(Linear):
    x: Lanes
    y: Lanes
    z: Lanes


@wide
def vector(x: Real, y: Real, z: Real) -> Vec3:
    return Vec3(lanes(x), lanes(y), lanes(z))


@wide
def zero_vector() -> Vec3:
    return vector(0.0, 0.0, 0.0)


@wide
def dot(a: Vec3, b: Vec3) -> Lanes:
    return a.x * b.x + a.y * b.y + a.z * b.z


@wide
def scaled(a: Vec3, factors: Vec3) -> Vec3:
    return Vec3(a.x * factors.x, a.y * factors.y, a.z * factors.z)


@wide
def sizes(a: Vec3) -> Vec3:
    return Vec3(abs(a.x), abs(a.y), abs(a.z))


@wide
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@wide
def plus_cross(start: Vec3, a: Vec3, b: Vec3) -> Vec3:
    """start + cross(a, b), in an order that fuses into six instructions."""
    return Vec3(start.x + a.y * b.z - a.z * b.y, start.y + a.z * b.x - a.x * b.z, start.z + a.x * b.y - a.y * b.x)


@wide
def length(a: Vec3) -> Lanes:
    return sqrt(dot(a, a))


@wide
def length_bound(a: Vec3) -> Lanes:
    """At least the length, with no square root."""
    return abs(a.x) + abs(a.y) + abs(a.z)


@wide
def across(a: Vec3, normal: Vec3) -> Vec3:
    """The part of `a` at right angles to a unit vector."""
    return a - normal * dot(a, normal)


@wide
@dataclass
class Mat3(Linear):
    """By rows."""

    x: Vec3
    y: Vec3
    z: Vec3

    def __matmul__(self, column: Vec3) -> Vec3:
        return Vec3(dot(self.x, column), dot(self.y, column), dot(self.z, column))


@wide
def transposed(m: Mat3) -> Mat3:
    return Mat3(Vec3(m.x.x, m.y.x, m.z.x), Vec3(m.x.y, m.y.y, m.z.y), Vec3(m.x.z, m.y.z, m.z.z))


@wide
def outer(a: Vec3, b: Vec3) -> Mat3:
    return Mat3(b * a.x, b * a.y, b * a.z)


def times_transposed(a: Mat3, b: Mat3) -> Mat3:
    return Mat3(b @ a.x, b @ a.y, b @ a.z)


@wide
@dataclass
class Sym3(Linear):
    """A symmetric matrix."""

    xx: Lanes
    yy: Lanes
    zz: Lanes
    xy: Lanes
    xz: Lanes
    yz: Lanes

    def full(self) -> Mat3:
        return Mat3(Vec3(self.xx, self.xy, self.xz), Vec3(self.xy, self.yy, self.yz), Vec3(self.xz, self.yz, self.zz))

    def __matmul__(self, column: Vec3) -> Vec3:
        return self.full() @ column


@wide
def symmetric(m: Mat3) -> Sym3:
    """The upper triangle of a matrix known to be symmetric; the compiler drops the work for the rest."""
    return Sym3(m.x.x, m.y.y, m.z.z, m.x.y, m.x.z, m.y.z)


@wide
def isotropic(value: Real) -> Sym3:
    return Sym3(lanes(value), lanes(value), lanes(value), lanes(0.0), lanes(0.0), lanes(0.0))


@wide
def diagonal(values: Vec3) -> Sym3:
    return Sym3(values.x, values.y, values.z, lanes(0.0), lanes(0.0), lanes(0.0))


@wide
def inverse(m: Sym3) -> Sym3:
    rows = m.full()
    cofactors = Mat3(cross(rows.y, rows.z), cross(rows.z, rows.x), cross(rows.x, rows.y))
    return symmetric(cofactors) * (1.0 / dot(rows.x, cofactors.x))


@wide
def turned(m: Sym3, rotation: Mat3) -> Sym3:
    return symmetric(times_transposed(times_transposed(rotation, m.full()), rotation))


@wide
def with_point_mass(inertia: Sym3, mass: Real, at: Vec3) -> Sym3:
    """The parallel-axis theorem."""
    moment = at * mass
    return Sym3(
        inertia.xx + moment.y * at.y + moment.z * at.z,
        inertia.yy + moment.x * at.x + moment.z * at.z,
        inertia.zz + moment.x * at.x + moment.y * at.y,
        inertia.xy - moment.x * at.y,
        inertia.xz - moment.x * at.z,
        inertia.yz - moment.y * at.z,
    )


@wide
@dataclass
class Quat(Wide):
    w: Lanes
    v: Vec3

    def __mul__(self, other: Quat) -> Quat:
        return Quat(
            self.w * other.w - dot(self.v, other.v), plus_cross(other.v * self.w + self.v * other.w, self.v, other.v)
        )

    def __matmul__(self, point: Vec3) -> Vec3:
        twice = cross(self.v + self.v, point)
        return plus_cross(point + twice * self.w, self.v, twice)


@wide
def conjugate(q: Quat) -> Quat:
    return Quat(q.w, -q.v)


@wide
def about(axis: Vec3, angle: Lanes) -> Quat:
    sine, cosine = sine_cosine(angle * 0.5)
    return Quat(cosine, axis * sine)


@wide
def spun(q: Quat, turn: Vec3) -> Quat:
    """`q` after a small rotation vector, given in world axes."""
    tangent = 0.5 + dot(turn, turn) * (1 / 24)  # tan(a / 2) / a
    moved = Quat(lanes(1.0), turn * tangent) * q
    scale = 1.0 / sqrt(square(moved.w) + dot(moved.v, moved.v))
    return Quat(moved.w * scale, moved.v * scale)


@wide
def as_matrix(q: Quat) -> Mat3:
    v, twice = q.v, q.v + q.v
    spin = twice * q.w
    return Mat3(
        Vec3(1.0 - twice.y * v.y - twice.z * v.z, twice.x * v.y - spin.z, twice.x * v.z + spin.y),
        Vec3(twice.x * v.y + spin.z, 1.0 - twice.x * v.x - twice.z * v.z, twice.y * v.z - spin.x),
        Vec3(twice.x * v.z - spin.y, twice.y * v.z + spin.x, 1.0 - twice.x * v.x - twice.y * v.y),
    )
