"""What a creature is: bodies, joints, colliders, muscles, legs, and the bones they stand for.

Everything is in SI units and in *creature space*: the creature in its stance, standing on
z = 0, facing +X, with +Y to its left. Every point and direction is given there, whichever
body it belongs to. A joint's zero is the stance, so each body's frame starts out aligned
with creature space, with its origin at the body's pivot.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # w first
MatrixRow = tuple[float, float, float, float]
Affine = tuple[MatrixRow, MatrixRow, MatrixRow]  # the top three rows of a 4 x 4 matrix
Role = Literal["trunk", "head", "tail", "leg", "arm", "wing", "fin", "other", "girdle"]
JointKind = Literal["driven", "passive", "fixed"]

LIMB_ROLES: tuple[Role, ...] = ("leg", "arm", "wing", "fin")
EARTH_GRAVITY = 9.81
MIDDLE_AXIS_LIMIT = math.radians(80)  # keeps a three-axis joint clear of gimbal lock


@dataclass(frozen=True)
class Axis:
    """One degree of freedom. Each axis of a joint is carried along by the axes before it."""

    direction: Vector
    range: tuple[float, float]  # radians, right-handed about `direction`; includes zero
    stiffness: float = 0.0  # N m / rad, towards the stance
    damping: float = 0.0  # N m s / rad


@dataclass(frozen=True)
class Joint:
    """How a body turns on its parent. Muscles drive a driven joint; a passive one only has its springs."""

    kind: JointKind
    axes: tuple[Axis, ...] = ()  # one to three, at right angles; none for a fixed joint


@dataclass(frozen=True)
class Collider:
    """A capsule, or a sphere when its ends are the same point."""

    start: Vector
    end: Vector
    radius: float


@dataclass(frozen=True)
class Body:
    name: str
    parent: str | None  # None for the root, which floats freely and has no joint
    pivot: Vector
    mass: float
    centre: Vector  # of mass
    inertia: tuple[float, float, float, float, float, float]  # xx, yy, zz, xy, xz, yz about `centre`
    joint: Joint | None = None
    colliders: tuple[Collider, ...] = ()
    role: Role = "other"
    grip: float = 0.0  # N with which it can hold a surface; zero if it is no gripper
    outline: tuple[Vector, ...] = field(default=(), compare=False)  # its skin's outermost points, for solids and fluids


@dataclass(frozen=True)
class PathPoint:
    body: str
    position: Vector


@dataclass(frozen=True)
class Muscle:
    """A Hill-type muscle with a rigid tendon, from its origin through via points to its insertion.

    One that `wraps` is held round the joints it crosses, as a tendon is by its sheath, and keeps
    the moment arms that its path has in the stance. Any other runs straight from point to point.
    """

    name: str
    path: tuple[PathPoint, ...]
    max_force: float  # N, held still at its optimal length
    optimal_length: float  # m, of the fibres; the rest of the path is tendon
    stance_stretch: float = 0.95  # fibre length in the stance, in optimal lengths
    max_speed: float = 10.0  # optimal lengths a second; it cannot pull while shortening this fast
    activation_time: float = 0.01  # s
    deactivation_time: float = 0.04  # s
    elasticity: float = 0.3  # scales the passive tension beyond the optimal length, in max forces
    tone: float = 0.03  # the excitation that the reflex keeps in it at rest
    wraps: bool = True
    group: str = ""
    # How it is drawn, which has no effect on how it pulls
    belly: tuple[float, float] = (
        0.0,
        1.0,
    )  # where the flesh starts and ends, in shares of the path; the rest is tendon
    girth: float | None = None  # m: the radius that there is room for, however strong it is


@dataclass(frozen=True)
class Leg:
    name: str
    bodies: tuple[str, ...]  # from the hip outwards
    foot: tuple[str, ...]  # those of `bodies` that it stands on


@dataclass(frozen=True)
class BoundBone:
    """A bone that moves rigidly with a body. Bones that are not listed follow their own parents."""

    name: str
    body: str
    stance: Affine  # the bone's matrix in the stance, in the armature's space
    rest_head: Vector  # in the armature's space; tells this rig from another with the same names
    rest: Affine | None = None  # the bone's matrix at rest, which a later roll or a moved tail changes


@dataclass(frozen=True)
class Binding:
    """How the creature maps back onto the rig it was made from."""

    armature: str
    armature_from_creature: Affine  # undoes the real size, the facing and the object's own transform
    bones: tuple[BoundBone, ...]  # the first bone of each body is the one that body is named after


@dataclass(frozen=True)
class Adaptation:
    """What a clip needs of one joint beyond what the creature has. `adaptation.adapted_to` applies it."""

    body: str
    joint: Joint  # with the same axes, and wider ranges
    muscles: tuple[Muscle, ...] = ()  # that make a passive joint a driven one, sized for the creature's own ranges
    mirror_muscles: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class KeyedBone:
    """A bone that is not simulated, and that a clip moves on its body: a jaw, a finger or a feather."""

    bone: BoundBone
    # Evenly spaced through the clip, with the body in its stance: the bone's head, and its turn from its own stance
    poses: tuple[tuple[float, float, float, float, float, float, float], ...]


@dataclass(frozen=True)
class Clip:
    """A motion to imitate, already corrected. Its frames are evenly spaced from time zero to `seconds`."""

    name: str
    seconds: float
    cycle: bool  # its last frame is its first, carried over the ground without turning
    root_positions: tuple[Vector, ...]  # of the root's pivot
    root_rotations: tuple[Quaternion, ...]
    angles: tuple[tuple[float, ...], ...]  # radians, in the order of `Creature.axes`
    planted: tuple[tuple[bool, ...], ...]  # for each leg, whether its foot is on the ground
    notes: tuple[str, ...] = ()  # what was corrected
    asked: tuple[Vector, ...] = ()  # for each joint angle, before any correction: its least, its most, its top speed
    adaptations: tuple[Adaptation, ...] = ()
    keyed_bones: tuple[KeyedBone, ...] = ()


@dataclass(frozen=True)
class Creature:
    """Bodies come in depth-first order from the root; `validation.validated` puts them so."""

    name: str
    height: float  # m: the real size, measured on the skin in its rest pose
    bodies: tuple[Body, ...]
    muscles: tuple[Muscle, ...] = ()
    legs: tuple[Leg, ...] = ()
    mirror_bodies: tuple[tuple[str, str], ...] = ()  # (left, right)
    mirror_muscles: tuple[tuple[str, str], ...] = ()
    binding: Binding | None = None
    notes: tuple[str, ...] = ()  # what the set-up had to guess or repair
    clips: tuple[Clip, ...] = ()
    least_sure: str = field(default="", compare=False)  # of those guesses; rewording it makes no other creature

    @cached_property
    def body_index(self) -> dict[str, int]:
        return {body.name: index for index, body in enumerate(self.bodies)}

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """Each body's parent, by index; -1 for the root."""
        return tuple(-1 if body.parent is None else self.body_index[body.parent] for body in self.bodies)

    @cached_property
    def axes(self) -> tuple[tuple[int, Axis], ...]:
        """Every joint degree of freedom with its body's index, in the order of the joint angles."""
        return tuple((i, axis) for i, body in enumerate(self.bodies) if body.joint for axis in body.joint.axes)

    @cached_property
    def toes(self) -> frozenset[int]:
        """The bodies of a foot that hang from another body of that foot, by index."""
        feet = {self.body_index[name] for leg in self.legs for name in leg.foot}
        return frozenset(body for body in feet if self.parents[body] in feet)

    @cached_property
    def pivots(self) -> NDArray[Any]:
        return _read_only([body.pivot for body in self.bodies])

    @cached_property
    def centres(self) -> NDArray[Any]:
        return _read_only([body.centre for body in self.bodies])

    @cached_property
    def masses(self) -> NDArray[Any]:
        return _read_only([body.mass for body in self.bodies])

    @cached_property
    def axis_bodies(self) -> NDArray[Any]:
        return _read_only([body for body, _ in self.axes], int)

    @cached_property
    def ranges(self) -> NDArray[Any]:
        """(2, joint angles): the lower limits, and the upper."""
        return _read_only([axis.range for _, axis in self.axes]).reshape(-1, 2).T

    @cached_property
    def mass(self) -> float:
        return math.fsum(body.mass for body in self.bodies)

    @cached_property
    def length_scale(self) -> float:
        """Leg length: the mean height of the hips. Without legs, the bodies' spread about their centre."""
        hips = [self.bodies[self.body_index[leg.bodies[0]]].pivot for leg in self.legs]
        if hips:
            soles = [self.bodies[self.body_index[leg.foot[0]]].centre for leg in self.legs]
            # A sprawling leg is much longer than its hip is high.
            reaches = [max(hip[2], 0.6 * math.dist(hip, sole)) for hip, sole in zip(hips, soles, strict=True)]
            if sum(reaches) > 0:
                return sum(reaches) / len(reaches)
        offsets = self.centres - self.masses @ self.centres / self.mass
        spread = self.masses @ (offsets**2).sum(1) + sum(sum(body.inertia[:3]) for body in self.bodies) / 2
        return 2 * math.sqrt(spread / self.mass)

    @cached_property
    def time_scale(self) -> float:
        """Seconds. Creatures of any size move alike when time is counted in these."""
        return math.sqrt(self.length_scale / EARTH_GRAVITY)


def _read_only(values: ArrayLike, kind: type = float) -> NDArray[Any]:
    array: NDArray[Any] = np.array(values, kind)
    array.flags.writeable = False
    return array
