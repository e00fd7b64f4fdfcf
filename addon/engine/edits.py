"""What has been done to a creature since a policy was trained on it, in an artist's words."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...solver.body.creature import Body, Creature, Muscle
from ...solver.errors import listed, rounded

SAME_AMOUNT = 0.04  # as a share; a new measurement of the same skin differs by less
SAME_PLACE = 0.01  # heights
SAME_ANGLE = math.radians(3)


def edits_since(trained: Creature, now: Creature) -> list[str]:
    """One phrase for each kind of change that is large enough to affect a policy."""
    if _differs(trained.height, now.height):  # everything else follows from it
        return [f"its height went from {rounded(trained.height, 3)} m to {rounded(now.height, 3)} m"]
    edits = [f"its mass went from {rounded(trained.mass, 3)} kg to {rounded(now.mass, 3)} kg"] * _differs(
        trained.mass, now.mass
    )

    def moved(before: Any, after: Any) -> bool:
        return _beyond(before, after, SAME_PLACE * now.height)

    def colliders(body: Body) -> list[list[float]]:
        return [[*np.minimum(c.start, c.end), *np.maximum(c.start, c.end), c.radius] for c in body.colliders]

    def path(muscle: Muscle) -> list[Any]:
        return [point.position for point in muscle.path]

    body_tests: dict[str, Callable[[Body, Body], bool]] = {
        "the mass of {} changed": lambda a, b: _differs(a.mass, b.mass) or moved(a.centre, b.centre),
        "the stance or the pivot of {} changed": lambda a, b: moved(a.pivot, b.pivot),
        "the joint of {} changed": lambda a, b: a.parent != b.parent or _joint_differs(a, b),
        "the collider of {} changed": lambda a, b: moved(colliders(a), colliders(b)),
    }
    muscle_tests: dict[str, Callable[[Muscle, Muscle], bool]] = {
        "the strength of {} changed": lambda a, b: _differs(a.max_force, b.max_force),
        "the path of {} changed": lambda a, b: moved(path(a), path(b)) or a.wraps != b.wraps,
        "the speed or the tone of {} changed": lambda a, b: any(
            _differs(getattr(a, name), getattr(b, name)) for name in ("max_speed", "activation_time", "tone")
        ),
    }
    if trained.clips:  # its joints and muscles were fitted to the clip, so they never were the rig's own
        del body_tests["the joint of {} changed"]
    edits += _compare("body", trained.bodies, now.bodies, body_tests)
    edits += [] if trained.clips else _compare("muscle", trained.muscles, now.muscles, muscle_tests)
    return edits + ["its feet changed"] * ({leg.foot for leg in trained.legs} != {leg.foot for leg in now.legs})


def is_older_export(trained: Creature, now: Creature) -> bool:
    """Whether `trained` is the same rig with the same actions, as an older Thew exported it.

    That widened the body itself for a clip, or kept no keys of the bones that are not simulated.
    """
    if [clip.name for clip in trained.clips] != [clip.name for clip in now.clips] or edits_since(trained, now):
        return False
    is_older = any(
        any(getattr(clip, name) for clip in now.clips) and not any(getattr(clip, name) for clip in trained.clips)
        for name in ("adaptations", "keyed_bones")
    )
    return is_older and not any(
        _beyond(np.array(old.asked)[..., :2], np.array(new.asked)[..., :2], SAME_ANGLE)
        for old, new in zip(trained.clips, now.clips, strict=True)
    )


def _compare(kind: str, before: Any, after: Any, tests: dict[str, Callable[[Any, Any], bool]]) -> list[str]:
    old, new = ({each.name: each for each in items} for items in (before, after))
    found = {
        f"{kind} added: {{}}": [name for name in new if name not in old],
        f"{kind} removed: {{}}": [name for name in old if name not in new],
    }
    found |= {
        text: [name for name in old if name in new and test(old[name], new[name])] for text, test in tests.items()
    }
    return [text.format(listed(names, 2)) for text, names in found.items() if names]


def _joint_differs(before: Body, after: Body) -> bool:
    if not before.joint or not after.joint:
        return before.joint != after.joint
    old, new = before.joint.axes, after.joint.axes
    return (before.joint.kind, len(old)) != (after.joint.kind, len(new)) or any(
        _beyond([*a.direction, *a.range], [*b.direction, *b.range], SAME_ANGLE)
        or _differs(a.stiffness, b.stiffness)
        or _differs(a.damping, b.damping)
        for a, b in zip(old, new, strict=True)
    )


def _differs(before: float, after: float) -> bool:
    return not math.isclose(before, after, rel_tol=SAME_AMOUNT)


def _beyond(before: Any, after: Any, tolerance: float) -> bool:
    return np.shape(before) != np.shape(after) or bool(abs(np.subtract(before, after)).max(initial=0) > tolerance)
