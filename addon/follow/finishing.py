"""Completes a followed take with the keys that no joint simulates: stretching bones, merged bones and fingers."""

from dataclasses import replace

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import interpolated, interpolated_rotations
from ...solver.mechanics.posing import Array, ancestry, pose_bodies, quaternion_matrix
from ...solver.mechanics.transforms import affine, body_moves
from ...solver.take import Take
from ...training.following.fitting import plain_fit
from ...training.following.shot import SWINGS_ITSELF, KeyedShot
from .casting import Cast, Keys

NOTICED = 0.005  # heights
FADING_SECONDS = 0.3  # in which a body that is knocked over forgets its keys


def finished(take: Take, shot: KeyedShot, cast: Cast, keys: Keys) -> Take:
    assert take.followed
    creature, account, own = take.creature, take.followed.account, slice(keys.lead, None)
    frames = np.interp(shot.times[: len(keys.frames)], take.time, np.arange(len(take.time)))
    root, turns = interpolated(take.positions[:, 0], frames), interpolated_rotations(take.rotations, frames)
    moves = body_moves(creature, pose_bodies(creature, root, turns))

    # Against the nearest pose that its joints can take, which is found from the keys alone.
    sketch = replace(shot.sketch, positions=shot.positions[own], turns=shot.turns[own])
    fitted, motion = plain_fit(creature, sketch, shot.plan.set_by_hand)
    blend = shot.blend[own][:, cast.map.bodies]
    keyed = body_moves(creature, pose_bodies(creature, sketch.positions[:, 0], sketch.turns))
    against = (_on_bones(cast, keys, each) for each in (body_moves(fitted, motion.poses(fitted)), keyed))
    living = np.minimum(shot.tension[own] / SWINGS_ITSELF, 1)
    # Controls may have no way to stretch a limb as the keys did once it has moved, but can always reach a rigid one.
    living *= not set(cast.rig.constrained) & set(cast.bound_rows)
    living *= not shot.world.solids  # they have met the bodies as they are, and not stretched
    for first, last in account.falls:
        rows = np.arange(len(living)) + keys.frames[0]
        living *= np.where(rows > last, 1, np.clip(1 - (rows - first) * keys.frame_seconds / FADING_SECONDS, 0, 1))[
            :, None
        ]
    simulated, as_keyed = _faded(cast, next(against), living), next(against)
    riding = _between(cast, as_keyed, simulated, blend)

    def departure(on_bodies: Array | None) -> float:
        return float(cast.departures(keys, cast.map.wanted(moves, on_bodies)).mean())

    notes, shown = account.notes, departure(riding)
    if (carried := departure(None) - shown) > NOTICED:
        notes += (f"Bones that stretch or are not simulated play their keys, which keeps it {carried:.1%} nearer",)
    account = replace(account, departure=shown, notes=notes)
    return replace(take, followed=replace(take.followed, account=account, riding=riding[..., :3, :].astype(np.float32)))


def _on_bones(cast: Cast, keys: Keys, moves: Array) -> Array:
    """(frames, bound bones, 4, 4): each keyed bone's move on its body, for these moves of the bodies."""
    bodies = cast.map
    keyed = bodies.to_creature @ keys.poses[keys.lead :, cast.bound_rows]
    return np.asarray(
        np.linalg.inv(moves)[:, bodies.bodies] @ keyed @ np.linalg.inv(bodies.to_creature @ bodies.stance)
    )


def _faded(cast: Cast, riding: Array, living: Array) -> Array:
    """A limp body is rigid but for its joints. Fingers and a jaw keep their keys; a foot is as the ground felt it."""
    creature, bodies, rig = cast.creature, cast.map.bodies, cast.rig
    mains = np.array([list(bodies).index(body) for body in bodies])
    feet = [creature.body_index[name] for leg in creature.legs for name in leg.foot]
    carrying = {bone for main in set(mains) for bone in rig.lineage(cast.bound_rows[main])}
    rides = np.array([row not in carrying for row in cast.bound_rows]) & ~ancestry(creature)[:, feet].any(1)[bodies]
    rides &= np.array(
        [cast.bound_rows[main] in rig.lineage(row) for main, row in zip(mains, cast.bound_rows, strict=True)]
    )
    rides &= np.array([creature.bodies[body].role not in ("trunk", "tail") for body in bodies])
    faded = _between(cast, np.eye(4), riding, living[:, bodies] * ~np.isin(bodies, feet))
    faded[:, rides] = faded[:, mains[rides]] @ np.linalg.pinv(riding[:, mains[rides]]) @ riding[:, rides]
    return faded


def _between(cast: Cast, first: Array, last: Array, shares: Array) -> Array:
    """Moves of bones, part of the way from one to another. Each turns about its head, the short way."""
    first, shares = np.broadcast_to(first, last.shape), shares[..., None, None]
    result, partial = np.where(shares > 0.5, last, first), ((shares > 0) & (shares < 1))[..., 0, 0]
    heads = np.broadcast_to((cast.map.to_creature @ cast.map.stance)[:, :, 3:], (*last.shape[:3], 1))[partial]
    one, other, share = first[partial], last[partial], shares[partial]
    start, end = rotations.nearest(one[:, :3, :3]), rotations.nearest(other[:, :3, :3])
    turn = quaternion_matrix(rotations.from_vector(rotations.turns_between(start, end) * share[..., 0])) @ start
    stretch = (1 - share) * start.swapaxes(1, 2) @ one[:, :3, :3] + share * end.swapaxes(1, 2) @ other[:, :3, :3]
    places = ((1 - share) * one + share * other) @ heads
    result[partial] = affine(turn @ stretch, (places[:, :3] - turn @ stretch @ heads[:, :3])[..., 0])
    return result
