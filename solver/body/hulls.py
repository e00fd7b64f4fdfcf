"""Each body as water and air see it: an ellipsoid, which for a wing or a fin is a surface fitted to the skin."""

from dataclasses import dataclass

import numpy as np

from ..fluid import WATER_DENSITY
from ..mechanics.posing import UP, Array, inertia_matrix, perpendicular, unit
from .creature import Body, Creature
from .spine import headwards, spine

# MuJoCo's coefficients for the same ellipsoid. The first is low, as a body hides behind the one in front of it.
BLUNT_DRAG, SLENDER_DRAG, ANGULAR_DRAG = 0.02, 0.008, 0.5
LIFT_SLOPE = 4.0  # of a surface, for each radian: a wing about six times as long as it is broad
BROADSIDE_DRAG = 1.6  # of a surface
CROSSFLOW_DRAG = 1.1  # of anything else that is flat; a ball has half of it
THIN = 0.3  # thickness over breadth: skin that is thinner is a surface, whatever its role
THINNEST = 0.02  # of its breadth
BLADDER = 0.1  # of its least half size: its buoyancy acts this far above its centre of mass, and so rights it


@dataclass(frozen=True)
class Hull:
    """In creature space and SI units. Vectors from `half_size` on are along its own axes."""

    centre: Array
    axes: Array  # (3, 3), by columns
    float_centre: Array
    volume: float  # that it displaces
    is_surface: bool  # its normal is its last axis
    half_size: Array
    lift: Array  # m^2: half of the force's slope times the area, for a flow along each axis
    stall: float  # its drag broadside on, over that

    @property
    def area(self) -> float:
        """Of its largest section."""
        return float(np.pi * self.half_size.prod() / self.half_size.min())

    @property
    def added(self) -> tuple[Array, Array]:
        """Its added mass and added inertia for a unit of density, by Lamb's integrals."""
        squares = (self.half_size / self.half_size.max()) ** 2
        logs, step = np.linspace(-30, 20, 151, retstep=True)
        widened = squares + np.exp(logs)[:, None]
        shares = (np.exp(logs) * np.sqrt(squares.prod() / widened.prod(1))) @ (1 / widened) * step
        volume = 4 / 3 * np.pi * self.half_size.prod()
        (b, c), (kb, kc) = ((np.roll(each, -1), np.roll(each, -2)) for each in (squares, shares))
        turning = (b - c) ** 2 * abs(kc - kb) / np.maximum(abs(2 * (b - c) + (b + c) * (kb - kc)), 1e-12)
        return volume * shares / (2 - shares), volume * self.half_size.max() ** 2 * turning / 5

    @property
    def spin_drag(self) -> Array:
        size = self.half_size
        moments = 8 / 15 * np.pi * size * np.maximum(np.roll(size, 1), np.roll(size, 2)) ** 4
        greatest = 8 / 15 * np.pi * np.median(size) * size.max() ** 4
        return np.asarray(ANGULAR_DRAG * moments + SLENDER_DRAG * (greatest - moments))


def hulls(creature: Creature) -> list[Hull]:
    chain, along = spine(creature), headwards(creature)
    return [
        _hull(body, along[index] if index in chain and len(chain) > 1 else None)
        for index, body in enumerate(creature.bodies)
    ]


def _hull(body: Body, along: Array | None) -> Hull:
    """`along` is the spine's direction, for a body in it."""
    inertia, centre, skin = inertia_matrix(body), np.array(body.centre), np.reshape(body.outline, (-1, 3))
    spread = (np.trace(inertia) / 2 * np.eye(3) - inertia) / body.mass
    axes, is_surface = _axes(spread, along), False
    if len(skin) > 3:
        flat = _axes(np.cov(skin.T), along)
        low, high = (skin @ flat).min(0), (skin @ flat).max(0)
        extent = (high - low) / 2
        thickness = min(extent[2], np.sqrt(5 * max(flat[:, 2] @ spread @ flat[:, 2], 0)))
        # A fin that is part of a fleshy body widens its outline, and does not make a surface of it.
        breadth = extent[1] if along is not None else extent[:2].min()
        is_surface = extent[:2].min() > 0 and (body.role in ("wing", "fin") or thickness < THIN * breadth)
    if is_surface:
        axes, half_size = flat, np.r_[extent[:2], np.clip(thickness, *extent[:2].min() * np.array([THINNEST, 1]))]
        middle = flat @ np.r_[(low + high)[:2] / 2, centre @ flat[:, 2]]
    else:
        squares = np.einsum("ia,ij,ja->a", axes, spread, axes)
        middle, half_size = centre, np.sqrt(5 * squares.clip(THINNEST**2 * squares.max()))
    areas = np.pi * half_size.prod() / half_size
    if is_surface:
        lift, stall = areas * (0, 0, LIFT_SLOPE / 2), BROADSIDE_DRAG / LIFT_SLOPE
    else:
        lift, stall = areas * CROSSFLOW_DRAG / 2 / (1 + np.pi * half_size**2 / areas), 1.0
        lift[0] *= along is None
    bladder = centre + BLADDER * half_size.min() * UP
    return Hull(middle, axes, bladder, body.mass / WATER_DENSITY, bool(is_surface), half_size, lift, stall)


def _axes(spread: Array, along: Array | None) -> Array:
    """From the widest spread to the least; but the first is `along`, if that is given."""
    if along is None:
        first, second = np.linalg.eigh(spread)[1].T[:0:-1]
    else:
        first, side = along, perpendicular(along)
        plane = np.array([side, np.cross(along, side)])
        second = unit(np.linalg.eigh(plane @ spread @ plane.T)[1][:, 1] @ plane)
    return np.column_stack([first, second, np.cross(first, second)])
