"""Shots for the follower, made with no Blender: a held pose, moved about as a whole."""

from dataclasses import replace

import numpy as np

from thew.solver.body.roles import roles_of
from thew.solver.mechanics.clip_poses import body_centres, centres_of_mass
from thew.solver.mechanics.rotations import IDENTITY
from thew.training.following.groups import bodies_in
from thew.training.following.performance import follow
from thew.training.following.shot import ASSIST, TENSION, Hit, KeyedShot, Plan

RATE = 24


def held(creature, seconds, path=None, **plan):
    """The stance. `path` gives its shift (frames, 3) from the times."""
    rows, bodies = round(seconds * RATE) + 1, len(creature.bodies)
    shifts = path(np.arange(rows) / RATE) if path else np.zeros((rows, 3))
    return KeyedShot(
        creature,
        Plan("Held", 1, 1 / RATE, **plan),
        creature.pivots + shifts[:, None],
        np.tile(IDENTITY, (rows, bodies, 1)),
        np.full((rows, bodies), TENSION),
        np.ones((rows, bodies)),
        np.full(rows, ASSIST),
        np.zeros(rows),
        np.ones((rows, len(plan.get("pins", ())))),
        np.zeros((rows, len(plan.get("pins", ())), 3)),
    )


def at(take, values, times):
    return np.array([np.interp(times, take.time, each) for each in np.reshape(values, (len(take.time), -1)).T]).T


def departures(shot, take):
    """(frames,), in heights: the mean over the bodies' centres."""
    keyed = body_centres(shot.creature, shot.sketch.poses)
    played = at(take, body_centres(shot.creature, take.poses), shot.times).reshape(keyed.shape)
    return np.linalg.norm(played - keyed, axis=2).mean(1) / shot.creature.height


def swing_after_a_stop(creature, group, tension, way):
    """The end of the group against the root, in heights along `way`, for 14 time scales after the body stops dead."""
    stop = round(4 * creature.time_scale * RATE) / RATE

    def path(times):
        return np.outer(np.minimum(times, stop) ** 2 / 2 * 0.2 * 9.81, way) + np.array([0, 0, creature.height])

    shot = held(creature, stop + 14 * creature.time_scale, path)
    shot = replace(shot, world=replace(shot.world, ground=None))
    shot.tension[:, bodies_in(creature, group)] = tension
    take, end = follow(shot), np.flatnonzero(bodies_in(creature, group))[-1]
    offsets = (body_centres(creature, take.poses)[:, end] - take.positions[:, 0]) @ way / creature.height
    offsets = offsets[take.time > stop]
    return offsets - offsets[-len(offsets) // 5 :].mean()


def chest_of(creature):
    return int(np.flatnonzero(roles_of(creature) == "trunk")[-1])


def felled(creature, angle, speed, protect):
    """Pushed over, limp: whether a hand or a forearm lands before the head, and the head's speed as it lands."""
    change = speed * np.cos(angle), speed * np.sin(angle), 0.0
    shot, roles = (
        held(creature, 9 * creature.time_scale, hits=(Hit(chest_of(creature), 4, change),)),
        roles_of(creature),
    )
    shot.tension[6:], shot.protect[:] = 0, protect
    take, head = follow(shot), np.flatnonzero(roles == "head")[-1]
    hands = [body for body in np.flatnonzero(roles == "arm") if creature.bodies[creature.parents[body]].role == "arm"]
    head_lands, hand_lands = (np.r_[take.contacts[:, each].sum(1) > 0, True].argmax() for each in ([head], hands))
    speeds = np.linalg.norm(np.diff(body_centres(creature, take.poses)[:, head], axis=0), axis=1) / take.time[1]
    return hand_lands < head_lands, speeds[head_lands - 2] if head_lands < len(take.time) else 0.0


def centres(take, times):
    return at(take, centres_of_mass(take.creature, take.poses), times)
