"""Whether a policy can play on a creature that was edited after its training. Blender imports this."""

from dataclasses import replace

import numpy as np

from ...solver.body.adaptation import adapted_to
from ...solver.body.creature import Body, Creature
from ...solver.errors import ThewError, listed

MOST_MOVE = 0.05  # heights, of a pivot: the stance shifts a little with the masses
LEAST_COSINE = 0.96  # between a joint's axis before and after, about 15°


def as_edited(trained: Creature, edited: Creature) -> Creature:
    """`edited`, with the clips that `trained` has and all that it was given for them. Other joints are refused."""
    changed = sorted(trained.body_index.keys() ^ edited.body_index.keys())
    pairs = zip(trained.bodies, edited.bodies, strict=False)
    changed = changed or [old.name for old, new in pairs if not _is_same_joint(old, new, trained.height)]
    if not changed:
        followed = [clip.name for clip in trained.clips if adapted_to(trained, [clip.name])[0] == trained]
        edited = adapted_to(replace(edited, clips=trained.clips), followed)[0]
        changed = [old.name for old, new in zip(trained.bodies, edited.bodies, strict=True) if _kind(old) != _kind(new)]
    if changed:
        raise ThewError(f"the joints of {listed(changed)} are not those that the policy was trained on")
    if [(leg.name, leg.bodies) for leg in trained.legs] != [(leg.name, leg.bodies) for leg in edited.legs]:
        raise ThewError("the legs are not those that the policy was trained on")
    return edited


def _kind(body: Body) -> str:
    return body.joint.kind if body.joint else ""


def _is_same_joint(old: Body, new: Body, height: float) -> bool:
    before, after = ([axis.direction for axis in body.joint.axes] if body.joint else [] for body in (old, new))
    return bool(
        (old.name, old.parent, len(before)) == (new.name, new.parent, len(after))
        and np.linalg.norm(np.subtract(old.pivot, new.pivot)) <= MOST_MOVE * height
        and all(np.dot(*pair) >= LEAST_COSINE for pair in zip(before, after, strict=True))
    )
