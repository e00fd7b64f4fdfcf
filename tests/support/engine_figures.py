"""How well a policy takes direction, measured on its takes."""

from dataclasses import dataclass

import numpy as np

from thew.addon.bake.motion import planted_feet
from thew.solver.mechanics.transforms import body_moves
from thew.training.performing.performer import perform
from thew.training.performing.shot import AHEAD, FOLLOW, Shot, muscle_groups, plain_cues

RATE = 24


@dataclass
class Following:
    fall: object
    body_length: float  # m, from the hind hips to the shoulders
    off_the_curve: float  # m, of the centre of mass, at the worst
    off_the_mark: float
    last_second: float  # m moved


@dataclass
class Limp:
    fall: object
    time_down: float  # of the weak foot, as a share of the other side's
    load: float  # likewise
    bob: float  # m that the weak leg's hip or shoulder rises and falls


def ahead(policy, seconds):
    groups = tuple(dict.fromkeys(muscle_groups(policy.creature)))
    cues = plain_cues(seconds * RATE + 1, len(groups))
    cues["travel"] = AHEAD
    return Shot(RATE, groups, cues)


def s_curve(policy, speed):
    """Two half circles of 1.5 m radius, to the left and then to the right, from where it stands."""
    creature, turn = policy.creature, np.linspace(0, np.pi, 200)
    masses, centres = zip(*((body.mass, [*body.centre, 1]) for body in creature.bodies), strict=True)
    half = 1.5 * np.c_[np.sin(turn), 1 - np.cos(turn)]
    path = np.vstack([half, half * (-1, 1) + half[-1]]) + np.average(centres, 0, masses)[:2]
    shot = ahead(policy, 20)
    shot.cues["travel"], shot.cues["path"], shot.cues["speed"], shot.paths[1] = FOLLOW, 1, speed, path
    performance = perform(policy, shot)
    take = performance.take
    moves = body_moves(creature, take.poses[::10])
    places = np.average(np.einsum("fbij,bj->fbi", moves, centres), 1, masses)[:, :2]
    return Following(
        performance.fall,
        float(np.ptp([creature.bodies[creature.body_index[leg.bodies[0]]].pivot[0] for leg in creature.legs])),
        float(np.linalg.norm(places[:, None] - path, axis=2).min(1).max()),
        float(np.linalg.norm(places[-1] - path[-1])),
        float(np.linalg.norm(places[-1] - places[take.time[::10] < 19][-1])),
    )


def limp(policy, leg, strength, favouring=1.0):
    """The leg weakens at frame 40 of a walk of 8 s."""
    creature, shot = policy.creature, ahead(policy, 8)
    shot.cues["favouring"] = favouring
    shot.cues["strength"][40:, shot.groups.index(creature.legs[leg].name)] = strength
    performance = perform(policy, shot)
    take, twins = performance.take, dict(pair for each in creature.mirror_bodies for pair in (each, each[::-1]))
    other = next(i for i, each in enumerate(creature.legs) if each.bodies[0] == twins[creature.legs[leg].bodies[0]])
    down = planted_feet(take)[take.time > 3].mean(0)
    loads = [
        take.contacts[take.time > 3][:, [creature.body_index[name] for name in each.foot]].sum()
        for each in creature.legs
    ]
    bob = np.ptp(take.positions[take.time > 3, creature.body_index[creature.legs[leg].bodies[0]], 2])
    return Limp(performance.fall, float(down[leg] / down[other]), float(loads[leg] / loads[other]), float(bob))
