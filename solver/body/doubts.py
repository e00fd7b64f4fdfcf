"""Names what is implausible in a creature that could work all the same. Such a body has most likely been misread."""

from collections.abc import Iterator

import numpy as np

from ..errors import listed, rounded
from ..mechanics.posing import ancestry, inertia_matrix
from .check import Finding
from .creature import LIMB_ROLES, Body, Creature, Leg

HEAVIEST_ON_LEGS = 20_000  # kg: twice the largest elephant
DENSITIES = (40.0, 5000.0)  # kg / m^3, of boxes with the bodies' inertia: well below feathers, and above armour
FEWEST_WITH_HEAD, SPIDER = 6, 8  # bodies, and legs: a simpler toy may well have no head, and a spider has none apart
STIFF_LEG = 0.72  # of the way from hip to sole: a thigh or a shin is about half
OFF_MIDLINE = 0.03  # heights
SAME_FLESH = 0.5  # of the sideways moment of the bodies with no twin: with less left over, the other side has it too
UNEVEN, NOTICED_MASS = 2.2, 0.03  # the ratio of two limbs' masses, and their difference as a share of the whole


def doubts(creature: Creature) -> list[Finding]:
    """Warnings, each saying how to correct the body."""
    found = [*_bulk(creature), *_head(creature), *_footing(creature), *_lone_parts(creature), *_twins(creature)]
    return found + [finding for leg in creature.legs for finding in _knee(creature, leg)]


def _doubt(message: str, body: str) -> Finding:
    return Finding("warning", message, body)


def _bulk(creature: Creature) -> Iterator[Finding]:
    moments = np.linalg.eigvalsh([inertia_matrix(body) for body in creature.bodies]) / creature.masses[:, None]
    sides = np.sqrt(6 * np.maximum(moments.sum(1, keepdims=True) - 2 * moments, 0))
    density, root = creature.mass / max(sides.prod(1).sum(), 1e-300), creature.bodies[0].name
    if not DENSITIES[0] < density < DENSITIES[1]:
        yield _doubt(
            f"At {rounded(creature.mass, 4)} kg it is about {rounded(density / 1000)} times as dense as flesh. "
            "Set its mass (--mass, or Total Mass), or its real height.",
            root,
        )
    elif creature.legs and creature.mass > HEAVIEST_ON_LEGS:
        yield _doubt(
            f"At {rounded(creature.height, 3)} m tall it weighs {creature.mass / 1000:,.0f} tonnes, "
            "far more than an elephant, and will move as slowly. Unless it is a giant, set its real height (--height).",
            root,
        )


def _head(creature: Creature) -> Iterator[Finding]:
    needs_one = len(creature.bodies) >= FEWEST_WITH_HEAD and len(creature.legs) < SPIDER
    if needs_one and all(body.role != "head" for body in creature.bodies):
        axial = [body for body in creature.bodies if body.role not in LIMB_ROLES] or creature.bodies
        front = max(axial, key=lambda body: body.centre[0] + body.centre[2]).name
        yield _doubt(
            "Its trunk has no head. If it has one, include that bone as a body, and set its Role to Head.", front
        )


def _footing(creature: Creature) -> Iterator[Finding]:
    if len(creature.legs) == 1 and creature.mirror_bodies:
        leg = creature.legs[0]
        yield _doubt(
            f'It stands on one leg, "{leg.name}". If that is a tail, or there are more, mark the right bones as feet.',
            leg.foot[0],
        )
    arms = [body.name for body in creature.bodies if body.role == "arm"]
    if arms and not creature.legs:
        yield _doubt(
            "It has limbs but stands on none, so it cannot walk. If it has legs, mark their ends as feet; "
            "if it lies down, set Up.",
            arms[-1],
        )


def _knee(creature: Creature, leg: Leg) -> Iterator[Finding]:
    bodies = [
        creature.bodies[each] for each in map(creature.body_index.__getitem__, leg.bodies) if each not in creature.toes
    ]
    foot = creature.bodies[creature.body_index[leg.foot[0]]]
    joints = [bodies[0], *(body for body in bodies[1:] if body.joint and body.joint.axes)]
    spans = np.linalg.norm(np.diff([*(body.pivot for body in joints), (*foot.centre[:2], 0)], axis=0), axis=1)
    if spans.max() > STIFF_LEG * spans.sum():
        stiff = joints[int(spans.argmax())].name
        yield _doubt(
            f'The leg "{leg.name}" has no knee: "{stiff}" is {spans.max() / spans.sum():.0%} of it, so it will walk '
            "stiffly. If there are bones for a thigh and a shin, include each as a body with a joint.",
            stiff,
        )


def _lone_parts(creature: Creature) -> Iterator[Finding]:
    """A creature that has lost a limb is lopsided. One that is not has the limb, and no joint for it."""
    paired, offsets = {name for pair in creature.mirror_bodies for name in pair}, creature.centres[:, 1]
    lone = [i for i, body in enumerate(creature.bodies) if body.name not in paired and body.role in LIMB_ROLES]
    lone = [index for index in lone if abs(offsets[index]) > OFF_MIDLINE * creature.height]
    moments = creature.masses * offsets
    balanced = moments.sum() * np.sign(moments[lone].sum()) < SAME_FLESH * abs(moments[lone].sum())
    if lone and (balanced or any(_has_bone_opposite(creature, creature.bodies[index]) for index in lone)):
        names, side = [creature.bodies[index].name for index in lone], "right" if moments[lone].sum() > 0 else "left"
        yield _doubt(
            f"Its flesh is symmetric but its bodies are not: the {side} side has no joint to match {listed(names, 3)}. "
            "Include that side's bones as bodies.",
            names[0],
        )


def _has_bone_opposite(creature: Creature, body: Body) -> bool:
    if not (creature.binding and (own := [bone.body == body.name for bone in creature.binding.bones]) and any(own)):
        return False
    back = np.array(creature.binding.armature_from_creature)
    heads = np.linalg.solve(back[:, :3], (np.array([b.rest_head for b in creature.binding.bones]) - back[:, 3]).T).T
    head = heads[own.index(True)]
    gaps = np.linalg.norm(heads - head * [1, -1, 1], axis=1)
    return bool(gaps.min() < min(OFF_MIDLINE * creature.height, abs(head[1]) / 2))


def _twins(creature: Creature) -> Iterator[Finding]:
    carried, paired = creature.masses @ ancestry(creature), {name for pair in creature.mirror_bodies for name in pair}
    for names in creature.mirror_bodies:
        indices = [creature.body_index[name] for name in names]
        left, right = (creature.bodies[index] for index in indices)
        light, heavy = sorted(carried[indices])
        if _joint(left) != _joint(right):
            fault, cure = f"one has {_joint(left)} and the other {_joint(right)}", "Give them the same joint"
        elif left.parent not in paired and heavy > max(UNEVEN * light, light + NOTICED_MASS * creature.mass):
            fault, cure = f"one limb is {rounded(heavy / light)} times as heavy", "Check their masses and weight paint"
        else:
            continue
        yield _doubt(f'"{left.name}" and "{right.name}" are not symmetric: {fault}. {cure}.', left.name)


def _joint(body: Body) -> str:
    if not (body.joint and body.joint.axes):
        return "a fixed joint"
    return f"a {body.joint.kind} joint with {('one axis', 'two axes', 'three axes')[len(body.joint.axes) - 1]}"
