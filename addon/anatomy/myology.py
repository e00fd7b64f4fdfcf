"""The large muscles of a vertebrate: which turns which joint, and where its belly lies. For the left side."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, unit
from .geometry import AHEAD, LEFT, REFLECT, UP
from .hinges import is_in_front, is_sprawled, limb_of, limb_points
from .layout import Layout
from .small_parts import MOST_LEGS

ALIGNED = 0.5  # cosine: an axis that is further from the usual one does another job, and gets a generic muscle

FRONT, BACK, OUT = (1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 1.0, 0.0)


@dataclass(frozen=True)
class Named:
    name: str
    # Its belly lies on the body above the joint or below it, or reaches from the shoulder towards the chest's middle.
    host: Literal["above", "below", "chest"] = "above"
    span: tuple[float, float] = (0.12, 0.92)  # of the way along that body, from the joint
    girth: float = 0.5  # its radius at most, over that body's
    side: Vector | None = None  # of that body; None is the side on which it passes the joint
    lever: float = 0.0  # a person's moment arm, in the limb's lengths; zero leaves it to the flesh


@dataclass(frozen=True)
class TwoJoint:
    """It starts above one joint, lies along the bone that follows, and ends below the next."""

    muscle: Named  # as at the second joint
    first: tuple[str, int]  # that joint, and the way that it turns its first axis
    first_lever: float


_BUTTOCK, _CAP, _SHORT, _WHOLE = (0.1, 1.0), (0.03, 0.55), (0.1, 0.6), (0.0, 1.0)
_SHIN, _LOW = (0.3, 0.92), (0.1, 0.7)

# For each joint and axis: the muscle that turns it the positive way, and its opponent. The axes are those of `_AXES`.
MUSCLES: dict[str, tuple[tuple[Named, Named], ...]] = {
    "hip": (
        (Named("gluteus maximus", span=_BUTTOCK, lever=0.07), Named("iliopsoas", "above", _BUTTOCK, 0.35, lever=0.05)),
        (Named("gluteus medius", span=_BUTTOCK, girth=0.4), Named("adductors", "below", (0.08, 0.75))),
        (Named("piriformis", "above", _SHORT, 0.25, BACK), Named("tensor fasciae latae", "below", _CAP, 0.3, OUT)),
    ),
    "knee": ((Named("short biceps femoris", span=(0.1, 0.6), lever=0.035), Named("vasti", girth=0.65, lever=0.045)),),
    "ankle": (
        (Named("soleus", span=(0.2, 0.8), girth=0.6, lever=0.055), Named("tibialis anterior", span=_SHIN, lever=0.04)),
        (Named("peroneus", span=_SHIN, girth=0.35), Named("tibialis posterior", span=_SHIN, girth=0.35)),
    ),
    "toe": ((Named("toe flexors", girth=0.4), Named("toe extensors", girth=0.3)),),
    "blade": ((Named("rhomboid", "below", _WHOLE, 0.4), Named("serratus", "below", _WHOLE, 0.4)),),
    "collarbone": (
        (Named("rhomboid", "below", _WHOLE, 0.35), Named("serratus", "below", _WHOLE, 0.35)),
        (Named("trapezius", "below", _WHOLE), Named("pectoralis minor", "below", _WHOLE, 0.35)),
    ),
    "shoulder": (
        (Named("latissimus dorsi", "chest", (0.25, 1.3), 0.4, BACK), Named("anterior deltoid", "below", _CAP)),
        (Named("deltoid", "below", _CAP), Named("pectoralis major", "chest", (0.15, 1.0), 0.4, FRONT)),
        (Named("infraspinatus", "chest", _SHORT, 0.25, BACK), Named("subscapularis", "chest", _SHORT, 0.25, FRONT)),
    ),
    "elbow": ((Named("short triceps", span=_LOW, lever=0.04), Named("brachialis", span=_LOW, lever=0.04)),),
    "wrist": ((Named("wrist flexors", span=_SHIN), Named("wrist extensors", span=_SHIN)),),
    "finger": ((Named("finger flexors", girth=0.4), Named("finger extensors", girth=0.3)),),
    "spine": (
        (Named("rectus abdominis", "below", _WHOLE, 0.35), Named("erector spinae", "below", _WHOLE, 0.35)),
        (Named("quadratus lumborum", "below", _WHOLE, 0.3),) * 2,
        (Named("oblique", "below", _WHOLE, 0.3),) * 2,
    ),
    "neck": (
        (Named("longus colli", "below", _WHOLE, 0.4), Named("splenius", "below", _WHOLE)),
        (Named("scalene", "below", _WHOLE, 0.4),) * 2,
    ),
    "head": (
        (Named("longus capitis", span=_WHOLE, girth=0.35), Named("semispinalis", span=_WHOLE, girth=0.4)),
        (Named("longissimus capitis", span=_WHOLE, girth=0.3),) * 2,
        (Named("sternocleidomastoid", span=_WHOLE, girth=0.3),) * 2,
    ),
}

# By the second joint, and the way that they turn its first axis
TWO_JOINT: dict[tuple[str, int], TwoJoint] = {
    ("knee", 1): TwoJoint(Named("hamstrings", span=(0.2, 0.9), lever=0.04), ("hip", 1), 0.07),
    ("knee", -1): TwoJoint(Named("rectus femoris", span=(0.25, 0.9), girth=0.4, lever=0.05), ("hip", -1), 0.04),
    ("ankle", 1): TwoJoint(Named("gastrocnemius", span=(0.42, 0.92), lever=0.055), ("knee", 1), 0.025),
    ("elbow", 1): TwoJoint(Named("triceps", span=(0.3, 0.9), lever=0.04), ("shoulder", 1), 0.04),
    ("elbow", -1): TwoJoint(Named("biceps", span=(0.18, 0.85), lever=0.055), ("shoulder", -1), 0.04),
}

# Positive turns swing a left limb back and out, and twist it outwards. They bow the spine and the neck.
_AXES = {"collarbone": (UP, AHEAD)}
MIDLINE_JOINTS = ("spine", "neck", "head")


def recognised_joints(layout: Layout) -> dict[int, str]:
    """The key in `MUSCLES` of each body's joint, for a creature that is built like a four-limbed vertebrate."""
    if not 2 <= len(layout.legs) <= MOST_LEGS:
        return {}
    joints = {}
    for body in layout.subtree(layout.root)[1:]:
        role, roles = layout.role(body), [layout.role(child) for child in layout.children(body)]
        if role == "girdle":
            joints[body] = "blade" if "leg" in roles else "collarbone"
        elif role in ("trunk", "head") and body not in layout.twins:
            joints[body] = "spine" if role == "trunk" else "neck" if "head" in roles else "head"
        elif role in ("leg", "arm") and layout.role(layout.parents[body]) != role:
            joints |= _limb_joints(layout, limb_of(layout, body))
    return joints


def named_way(layout: Layout, body: int, joint: str, axis: int, pull: Array) -> int:
    """1 or -1, for the first or the second of the pair in `MUSCLES` that turns it about `pull`; 0 for neither."""
    if axis >= len(MUSCLES[joint]):
        return 0
    if joint in MIDLINE_JOINTS and axis:
        return 1 if abs(pull @ LEFT) < ALIGNED else 0
    if layout.role(body) == "arm" and joint != "shoulder":  # it may point anywhere, and its first axis flexes it
        flexes = pull @ layout.direction(body, layout.settings[body].axes[0].direction) > 0
        return 1 if flexes == (joint != "elbow") else -1
    is_right = joint not in MIDLINE_JOINTS and layout.far_end(body)[1] < 0
    agreement = (pull * -REFLECT if is_right else pull) @ _AXES.get(joint, (LEFT, AHEAD, UP))[axis]
    return int(np.sign(agreement)) if abs(agreement) > ALIGNED else 0


def _limb_joints(layout: Layout, limb: list[int]) -> dict[int, str]:
    if layout.role(limb[0]) == "arm":
        return dict(zip(limb, ("shoulder", "elbow", "wrist"), strict=False)) if len(limb) <= 3 else {}
    points = limb_points(layout, limb)
    if len(limb) < 2 or is_sprawled(points):
        return {}
    in_front = is_in_front(layout, limb)
    names = ["shoulder", "elbow", "wrist", "finger"] if in_front else ["hip", "knee", "ankle", "toe"]
    # A rig that leaves the upper bone inside the trunk shows a hock or a wrist where the knee or the elbow would be.
    bend = np.cross(unit(points[1] - points[0]), unit(points[2] - points[1]))[1]
    if (bend > 0) == in_front and len(limb) < len(names):
        del names[1]
    toes = [child for child in layout.children(limb[-1]) if layout.is_toe(child)]
    return dict(zip(limb + toes[:1], names, strict=False))
