"""How well a swimmer or a flier takes direction, measured on its takes."""

import math
from dataclasses import replace

import numpy as np

from support.engine_figures import ahead
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.units import Units
from thew.training.performing.performer import perform
from thew.training.performing.shot import FOLLOW

AFTER_TAKE_OFF = 6  # beats


def pace_of(policy):
    """Its usual speed, its size and the radius of its tightest turn, in SI units; and the seconds of a beat."""
    stroke, units = policy.controller.stroke, Units.of(policy.creature)
    radius = stroke.speed / (2 * np.pi * stroke.turning)
    return stroke.speed * units.speed, stroke.size * units.length, radius * units.length, units.time / stroke.frequency


def centres(take):
    return centres_of_mass(take.creature, take.poses)


def climbing_s(policy, seconds):
    """Quarter circles to the left and right, of 1.5 times its tightest, that rise by a tenth of their length."""
    creature, (speed, size, radius, _) = policy.creature, pace_of(policy)
    along = np.arange(0, 1.3 * speed * seconds, size / 10)
    turned = np.pi / 2 * (1 - abs((along - 4 * size).clip(0) / (1.5 * radius) / (np.pi / 2) % 2 - 1))
    flat = np.cumsum(np.exp(1j * turned)) * size / 10
    height = policy.controller.stroke.height * creature.length_scale
    rises = policy.controller.stroke.name not in ("slither", "paddle")
    return (
        np.c_[flat.real, flat.imag, height + 0.1 * along * rises] + creature.masses @ creature.centres / creature.mass
    )


def off_the_curve(policy, seconds=20, seed=0):
    """Its performance, and the farthest that its centre of mass is from the curve once it is under way, in sizes."""
    path, shot, (_, size, _, beat) = climbing_s(policy, seconds), ahead(policy, seconds), pace_of(policy)
    shot.cues["travel"], shot.cues["path"], shot.cues["seed"] = FOLLOW, 1, seed
    performance = perform(policy, replace(shot, paths={1: path}))
    places = centres(performance.take)[performance.take.time > AFTER_TAKE_OFF * beat][::20]
    return performance, float(np.linalg.norm(places[:, None] - path, axis=2).min(1).max() / size)


def round_trip(policy, seed=0):
    """Its performance, and whether it rose by a wing's length, came down when told, and stood still on its feet."""
    creature, (speed, size, _, beat) = policy.creature, pace_of(policy)
    shot = ahead(policy, math.ceil(36 * beat))
    shot.cues["seed"] = seed
    heights = np.where(np.arange(len(shot.cues)) < 10 * beat * shot.rate, np.nan, 0.0)
    performance = perform(policy, replace(shot, heights=heights))
    take, places = performance.take, centres(performance.take)
    last, feet = (
        take.time > take.time[-1] - beat,
        [creature.body_index[name] for leg in creature.legs for name in leg.foot],
    )
    on_feet = take.contacts[last][:, feet].sum(1).mean() > 0.7 * creature.mass * 9.81 * policy.task.gravity
    is_still = np.linalg.norm(places[-1] - places[last][0]) < 0.05 * speed * beat
    return performance, bool(places[:, 2].max() > places[0, 2] + size and on_feet and is_still and not performance.fall)
