"""Says which of Auto Setup's guesses had the least evidence, and how to correct it."""

import numpy as np

from ...solver.errors import listed, rounded
from ...solver.mechanics.posing import Array
from .facing import facing_vote
from .geometry import angle_between
from .hinges import CLEAR_BEND, LEAST_TRAVEL, limb_of, limb_points
from .layout import Layout
from .stance import sink_to_land
from .survey import Survey

# From 0, a toss of a coin, to 1
TURNED_UP, LANDED, SPREAD_WINGS, STRAIGHT_KNEES = 0.2, 0.3, 0.4, 0.5
SURE_VOTE = 3.0  # the lead with which the facing counts as sure
SPREAD = 0.8  # cosine with the left: a wing that reaches out so is not folded
LIKELY_UNSIZED = 1000.0  # kg: a heavier creature that was given no height is probably not to scale


def least_sure(at_rest: Layout, survey: Survey) -> str:
    """A sentence; what the artist has set by hand is never in doubt."""
    plan, guesses = at_rest.plan, []
    if "facing" not in plan.edited:
        ahead = survey.rig.world_from_armature[:3, :3] @ np.linalg.inv(survey.space)[:3, 0]
        axis = int(abs(ahead[:2]).argmax())
        guess = f"that it faces {'+' if ahead[axis] > 0 else '-'}{'XY'[axis]}. If not, set Facing"
        guesses.append((abs(facing_vote(survey.rig, survey.measure, survey.space)) / SURE_VOTE, guess))
    if plan.up and "up" not in plan.edited:
        guesses.append((TURNED_UP, "that its rest pose lies down. If it should stay so, set Up to +Z"))
    if at_rest.legs and "stance" not in plan.edited:
        if sink_to_land(at_rest):
            guesses.append((LANDED, "how it stands, since it is modelled in flight. Pose it, and press Use Pose"))
        if any(at_rest.role(body) == "wing" and _is_spread(_points(at_rest, body)) for body in at_rest.bodies):
            guesses.append((SPREAD_WINGS, "its wings, which no action folds. Fold them, and press Use Pose"))
    if knees := [
        leg.bodies[1] for leg in at_rest.legs if len(leg.bodies) > 1 and _is_unbent(at_rest, survey, leg.bodies[1])
    ]:
        guess = f"which way {listed(knees, 4)} should bend, since nothing shows it. If it is wrong, press Flip"
        guesses.append((STRAIGHT_KNEES, guess))
    return f"It is least sure of this: {min(guesses)[1]}." if guesses else ""


def size_in_doubt(layout: Layout, mass: float) -> str:
    if layout.plan.height is not None or mass < LIKELY_UNSIZED:
        return ""
    height = rounded(layout.height, 3)
    return f"It is least sure of this: that it is {height} m tall, as in the file. If not, set its height."


def _points(layout: Layout, body: int) -> Array:
    return limb_points(layout, limb_of(layout, body))


def _is_spread(points: Array) -> bool:
    return bool(abs(points[-1, 1] - points[0, 1]) > SPREAD * np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _is_unbent(layout: Layout, survey: Survey, name: str) -> bool:
    knee = layout.rig.bone_index[name]
    spans, swings = np.diff(_points(layout, knee), axis=0), survey.action_rotations(layout.parents[knee], knee)
    if (
        len(spans) < 2
        or "axes" in layout.settings[knee].edited
        or any(ik.pole >= 0 for ik in layout.rig.ik_constraints)
    ):
        return False
    return angle_between(*spans[:2]) < CLEAR_BEND and abs(swings).max(initial=0) < LEAST_TRAVEL
