"""Resolves a plan into a tree of bodies, and finds the body that each merged bone belongs to."""

import numpy as np

from ...solver.mechanics.posing import Array
from .plan import BonePlan
from .rig_data import RigData

STRONG_JOIN = 0.2  # of the most weight shared: stronger joins are settled first, so that a weak one cannot mislead


def body_parents(rig: RigData, settings: dict[int, BonePlan], bodies: list[int]) -> dict[int, int]:
    """One tree, whatever the plan says; its root has -1."""
    parents = {body: _body_above(rig, settings, body) for body in bodies}
    # A loop is cut at a body with no parent in the plan, which makes a bone low in the rig's hierarchy the root.
    for body in sorted(bodies, key=lambda body: settings[body].parent != ""):
        above = parents[body]
        for _ in bodies:
            if above in (body, -1):
                break
            above = parents[above]
        if above == body:
            parents[body] = -1
    roots = [body for body in bodies if parents[body] < 0]

    def top(body: int) -> int:
        return body if parents[body] < 0 else top(parents[body])

    tops = [top(body) for body in bodies]
    root = max(roots, key=tops.count)
    joined = [body for body, its_top in zip(bodies, tops, strict=True) if its_top == root]
    for stray in (body for body in roots if body != root):
        ends = np.r_[rig.heads[joined], rig.tails[joined]]
        parents[stray] = joined[np.linalg.norm(ends - rig.heads[stray], axis=1).argmin() % len(joined)]
    return parents


def bodies_of_bones(rig: RigData, settings: dict[int, BonePlan], joins: Array, root: int) -> Array:
    """`joins` (bones, bones) is how much skin each two share."""
    body_of = np.array([b if _is_body(settings, b) else _body_above(rig, settings, b) for b in range(len(rig.parents))])
    # A control rig scatters its deform bones, so those with no body above them go where their skin joins.
    while (shared := joins * np.outer(body_of < 0, body_of >= 0)).any():
        reached = shared.max(1) >= STRONG_JOIN * shared.max()
        body_of[reached] = body_of[shared[reached].argmax(1)]
    for bone in np.flatnonzero(body_of < 0):
        parent = rig.parents[bone]
        body_of[bone] = root if parent < 0 else body_of[parent]
    return body_of


def _is_body(settings: dict[int, BonePlan], bone: int) -> bool:
    return bone in settings and settings[bone].use == "body"


def _above(rig: RigData, settings: dict[int, BonePlan], bone: int) -> int:
    named = rig.bone_index.get(settings.get(bone, BonePlan()).parent, bone)
    return int(rig.parents[bone]) if named == bone else named


def _body_above(rig: RigData, settings: dict[int, BonePlan], bone: int) -> int:
    seen = {bone}
    while (bone := _above(rig, settings, bone)) >= 0 and bone not in seen:
        if _is_body(settings, bone):
            return bone
        seen.add(bone)
    return -1
