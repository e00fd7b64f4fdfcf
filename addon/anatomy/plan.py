"""Everything an artist can see and edit. `guess.guess_plan` makes a plan; `build.build_creature` follows one.

A plan names bones, never bodies: a body is named after the bone that it turns with. A *local* point is
in its bone's rest frame, measured in that bone's lengths, so (0, 1, 0) is the tail. A local direction
is in the same frame. Plans therefore survive any change to the object's transform or the real height.

`None` means "work it out at every build". Each `edited` names the fields beside it that were set by
hand, which guessing again leaves alone.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from ...solver.body.creature import Affine, JointKind, Role, Vector

BoneUse = Literal["body", "merge"]
ColliderShape = Literal["auto", "capsule", "sphere", "none", "custom"]

TWO_JOINTS = 4  # see `MusclePlan.drives`
DENSITIES = {"flesh": 1000.0, "fat": 900.0, "bone": 1900.0, "armour": 2700.0, "feather": 100.0}  # kg / m^3


@dataclass(frozen=True)
class AxisPlan:
    direction: Vector = (1.0, 0.0, 0.0)  # local
    range: tuple[float, float] = (-math.pi / 2, math.pi / 2)  # radians from the stance
    stiffness: float | None = None  # N m / rad
    damping: float | None = None  # N m s / rad


@dataclass(frozen=True)
class ColliderPlan:
    start: Vector  # local
    end: Vector  # local
    radius: float  # in heights of the creature


@dataclass(frozen=True)
class MassPlan:
    """The fields of a `BonePlan` that decide its mass."""

    density: float = DENSITIES["flesh"]
    mass: float | None = None
    taper: tuple[float, ...] = ()
    centre_offset: Vector = (0.0, 0.0, 0.0)
    inertia: tuple[float, ...] | None = None


@dataclass(frozen=True)
class BonePlan:
    """What becomes of one bone. All but the first two fields apply only to a body."""

    use: BoneUse = "body"
    parent: str = ""  # the body it hangs from or merges into; "" is its nearest ancestor that is one

    joint: JointKind = "driven"
    axes: tuple[AxisPlan, ...] = (AxisPlan(),)  # one to three; building squares them up
    pivot: Vector = (0.0, 0.0, 0.0)  # local
    stiffness: float = 1.0  # times that of each axis; above 1 it also gives a driven joint a spring
    damping: float = 1.0  # times that of each axis

    density: float = DENSITIES["flesh"]
    mass: float | None = None  # kg, in place of density times volume
    taper: tuple[float, ...] = ()  # relative density at even steps from the pivot to the far end
    centre_offset: Vector = (0.0, 0.0, 0.0)  # local; moves the centre of mass
    inertia: tuple[float, ...] | None = None  # as `Body.inertia`, for `mass`
    sized_for: MassPlan | None = None  # the mass that muscles and springs are sized for; None is the one above

    collider: ColliderShape = "auto"
    colliders: tuple[ColliderPlan, ...] = ()  # used when `collider` is "custom"

    role: Role | None = None
    foot: bool = False
    toe: bool = False  # it shares one sole with the foot that it hangs from, and bends at the ball
    gripper: bool = False
    grip: float | None = None  # N
    mirror: str = ""  # the body on the other side
    keyed: bool | None = None  # for a merged bone: whether a bake keys it, or leaves it to ride on its parent
    edited: tuple[str, ...] = ()


@dataclass(frozen=True)
class PointPlan:
    bone: str  # any bone; the point rides on that bone's body
    position: Vector  # local


@dataclass(frozen=True)
class MusclePlan:
    name: str
    path: tuple[PointPlan, ...]  # origin, via points, insertion
    strength: float = 1.0  # times `max_force`
    speed: float = 1.0  # times `max_speed`
    response: float = 1.0  # times `activation_time` and `deactivation_time`
    tone: float = 0.03  # rest tension, 0 to 1
    group: str = ""
    muted: bool = False
    wraps: bool = True
    mirror: str = ""  # the muscle on the other side
    shares_load: bool = False  # across two joints, it takes a share of their strength from the others that have this
    belly: tuple[float, float] = (0.0, 1.0)  # as in `Muscle`
    girth: float | None = None  # as in `Muscle`, but in heights of the creature

    # As in `Muscle`. Left as None they are sized for the load and the range of the joint it pulls on most.
    max_force: float | None = None
    optimal_length: float | None = None
    stance_stretch: float | None = None
    max_speed: float | None = None
    activation_time: float | None = None
    deactivation_time: float | None = None
    elasticity: float | None = None

    # A guessed muscle's purpose: it turns the bone of its last point about axis abs(n), from 1, the way of n's sign.
    # With abs(n) of `TWO_JOINTS`, that is the first axis, and it crosses the joint before as well.
    # Zero for a muscle made by hand, which guessing again never touches.
    drives: int = 0
    edited: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    bones: dict[str, BonePlan] = field(default_factory=dict)  # a bone that is not here merges into its parent
    muscles: tuple[MusclePlan, ...] = ()
    removed_muscles: tuple[tuple[str, int], ...] = ()  # (bone, `drives`) of guessed muscles that were deleted
    named_muscles: bool = False  # a vertebrate's, where its joints are recognised; otherwise a plain pair for each axis

    height: float | None = None  # m, of the skin at rest; None is its size in the scene
    facing: Vector | None = None  # in the armature's space; None is the world's -Y
    up: Vector | None = None  # of the rest pose, in the armature's space, if that lies down; the stance stands it up
    meshes: tuple[str, ...] | None = None  # those that count; None is all that are rendered
    # For each posed bone, `rest.inverted() @ pose_bone.matrix` with its translation in bone lengths:
    # see `placement.stance_from_pose`. Other bones follow their body.
    stance: dict[str, Affine] = field(default_factory=dict)

    total_mass: float | None = None  # kg; scales every body alike
    heavier: float = 1.0  # the muscles stay as they are, so that the weight shows
    stronger: float = 1.0
    stiffer: float = 1.0
    quicker: float = 1.0

    skin_signature: str = ""  # of the meshes when they were last measured
    notes: tuple[str, ...] = ()  # what the guess had to assume
    least_sure: str = ""  # the guess with the least evidence, and how to correct it
    edited: tuple[str, ...] = ()


Edited = TypeVar("Edited", Plan, BonePlan, MusclePlan)


def with_edits(fresh: Edited, old: Edited) -> Edited:
    """A fresh guess, overruled by the fields of an older one that were set by hand."""
    fields = {name: getattr(old, name) for name in old.edited if hasattr(old, name) and name != "edited"}
    return replace(fresh, edited=old.edited, **fields)
