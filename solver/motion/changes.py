"""What the optimiser changed, and what it could not, in plain words."""

from collections.abc import Iterator

import numpy as np

from ..mechanics.interpolation import runs
from .balance import imbalance
from .contacts import Contacts
from .optimiser import Optimiser
from .track import Movement, Track

NOTICED_DISTANCE = 0.015  # leg lengths
NOTICED_TURN = np.radians(6)
SLIDING = 0.1  # leg lengths
UNBALANCED = 12.0  # errors of balance that, lasting half a time scale, mean a fall


def changes_made(optimiser: Optimiser, track: Track) -> Iterator[str]:
    creature, keyed, contacts = optimiser.creature, optimiser.keyed, optimiser.contacts
    now = Movement(creature, track)
    noticed, bottoms = NOTICED_DISTANCE * creature.length_scale, contacts.balls.bottoms(creature, keyed.poses)
    if (slid := _slide(contacts, keyed)) > noticed:
        yield f"Pinned its planted feet, which slid by up to {slid:.2g} m."
    depths = -bottoms[contacts.bearing.any(1), :, 2].min(0, initial=0)  # in flight, the arc is no longer the artist's
    if (depth := depths.max()) > noticed:
        name = creature.bodies[contacts.balls.bodies[depths.argmax()]].name
        yield f'Kept it out of the ground, which "{name}" went {depth:.2g} m into.'
    if (height := (bottoms[..., 2] * contacts.pinned).max()) > noticed:
        yield f"Set its planted feet down from up to {height:.2g} m above the ground."

    shift = np.linalg.norm(now.centre - keyed.centre, axis=1).max()
    turns = abs(now.angles - keyed.angles).max(0)
    moves = [f"moved its weight by up to {shift:.2g} m"] * bool(shift > 2 * noticed)
    if turns.max(initial=0) > NOTICED_TURN:
        name = creature.bodies[creature.axes[turns.argmax()][0]].name
        moves.append(f'turned joints by up to {np.degrees(turns.max()):.0f}° ("{name}")')
    if moves:
        yield f"To stay on its feet and within its strength, {' and '.join(moves)}."

    yield from _left_undone(optimiser, now)


def _left_undone(optimiser: Optimiser, now: Movement) -> Iterator[str]:
    creature, contacts, track = optimiser.creature, optimiser.contacts, now.track
    if (slid := _slide(contacts, now)) > SLIDING * creature.length_scale:
        yield f"Its feet still slide by {slid:.2g} m, since the legs cannot follow the body otherwise. Key more steps."
    if creature.legs:
        errors = np.sqrt(sum((each.values**2).sum(1) for each in imbalance(now, contacts, 1.0)))
        lasting = min(max(round(0.5 * creature.time_scale / track.step), 1), len(errors))
        worst = np.median(np.lib.stride_tricks.sliding_window_view(errors, lasting), axis=1)
        if worst.max() > UNBALANCED:
            yield (
                f"At {(worst.argmax() + lasting / 2) * track.step:.2f} s no small change lets the ground alone carry "
                "it, so it may fall there. If it leans or sits on something, key it without."
            )


def _slide(contacts: Contacts, movement: Movement) -> float:
    """The furthest that any part of a sole goes while it is on the ground."""
    bottoms = contacts.balls.bottoms(movement.creature, movement.poses)
    slips = contacts.balls.rolls(movement.poses, bottoms)[..., :2]
    held = contacts.pinned[1:] & contacts.pinned[:-1]
    paths = (slips[run, ball].cumsum(0) for ball, own in enumerate(held.T) for run in runs(own))
    return max((float(np.linalg.norm(path, axis=1).max()) for path in paths), default=0.0)
