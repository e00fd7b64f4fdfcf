"""Writes a clip's notes for the artist: what the optimiser changed, and what it could not correct."""

from collections.abc import Iterator

import numpy as np

from ..errors import rounded
from ..mechanics.interpolation import runs
from .balance import imbalance
from .contacts import Contacts
from .linearisation import Linearisation
from .optimiser import Optimiser

NOTICED_DISTANCE = 0.015  # leg lengths
NOTICED_TURN = np.radians(6)
SLIDING = 0.1  # leg lengths
UNBALANCED = 12.0  # residuals of balance that, lasting half a time scale, mean a fall


def changes_made(optimiser: Optimiser, now: Linearisation) -> Iterator[str]:
    creature, keyed, contacts = optimiser.creature, optimiser.keyed, optimiser.contacts
    noticed, bottoms = NOTICED_DISTANCE * creature.length_scale, contacts.spheres.bottoms(creature, keyed.poses)
    if (slid := _slide(contacts, keyed)) > noticed:
        yield f"Pinned its planted feet, which slid by up to {rounded(slid)} m."
    depths = -bottoms[contacts.loaded.any(1), :, 2].min(0, initial=0)  # in flight, the arc is no longer the artist's
    if (depth := depths.max()) > noticed:
        name = creature.bodies[contacts.spheres.bodies[depths.argmax()]].name
        yield f'Kept it out of the ground, which "{name}" went {rounded(depth)} m into.'
    if (height := (bottoms[..., 2] * contacts.pinned).max()) > noticed:
        yield f"Set its planted feet down from up to {rounded(height)} m above the ground."

    shift = np.linalg.norm(now.centre - keyed.centre, axis=1).max()
    turns = abs(now.angles - keyed.angles).max(0)
    moves = [f"moved its weight by up to {rounded(shift)} m"] * bool(shift > 2 * noticed)
    if turns.max(initial=0) > NOTICED_TURN:
        name = creature.bodies[creature.axes[turns.argmax()][0]].name
        moves.append(f'turned joints by up to {np.degrees(turns.max()):.0f}° ("{name}")')
    if moves:
        yield f"To stay on its feet and within its strength, {' and '.join(moves)}."

    yield from _left_undone(optimiser, now)


def _left_undone(optimiser: Optimiser, now: Linearisation) -> Iterator[str]:
    creature, contacts = optimiser.creature, optimiser.contacts
    if (slid := _slide(contacts, now)) > SLIDING * creature.length_scale:
        far = rounded(slid)
        yield f"Its feet still slide by {far} m, since the legs cannot follow the body otherwise. Key more steps."
    if creature.legs:
        residuals = np.sqrt(sum((each.values**2).sum(1) for each in imbalance(now, contacts, 1.0)))
        lasting = min(max(round(0.5 * creature.time_scale / now.step), 1), len(residuals))
        worst = np.median(np.lib.stride_tricks.sliding_window_view(residuals, lasting), axis=1)
        if worst.max() > UNBALANCED:
            yield (
                f"At {(worst.argmax() + lasting / 2) * now.step:.2f} s no small change lets the ground alone carry "
                "it, so it may fall there. If it leans or sits on something, key it without."
            )


def _slide(contacts: Contacts, now: Linearisation) -> float:
    """The furthest that any part of a sole goes while it is on the ground."""
    bottoms = contacts.spheres.bottoms(now.creature, now.poses)
    slips = contacts.spheres.slips(now.poses, bottoms)[..., :2]
    held = contacts.pinned[1:] & contacts.pinned[:-1]
    paths = (slips[run, sphere].cumsum(0) for sphere, own in enumerate(held.T) for run in runs(own))
    return max((float(np.linalg.norm(path, axis=1).max()) for path in paths), default=0.0)
