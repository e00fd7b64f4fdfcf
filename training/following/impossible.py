"""Says which frames no body could do, and why. The search finds where it needs help, and the keys give the cause."""

from collections.abc import Iterator

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY
from ...solver.body.roles import roles_of
from ...solver.errors import rounded
from ...solver.mechanics.interpolation import runs
from ...solver.mechanics.posing import Array
from ...solver.motion.flights import highest_arc
from ...solver.motion.footing import NEAR_GROUND, ContactSpheres
from .groups import plural
from .script import Script
from .shot import KeyedShot

# Times are in time scales, and lengths in leg lengths.
SHORTEST_FLIGHT = 0.8
OFF_ITS_ARC = 0.15  # between the height that a flight's time needs, and the keyed one
HELPED, LEAST_HELP = 0.03, 0.15  # body weights, and their sum over time in one stretch of frames
NEAR_IN_TIME = 0.7
BEYOND = 1.3  # times its strength: training or a search makes up for less
MOST_NAMED = 6


def impossible_frames(shot: KeyedShot, keyed: Script, assist: Array) -> tuple[str, ...]:
    """`keyed` is the script of the keys as they are, and `assist` what the search still needed at each of its steps."""
    reference = keyed.reference
    counted = ~(keyed.limp | keyed.on_keys[:, 0]) & (reference.rows[:-1] >= shot.plan.lead)
    found, reach = list(_flights(shot, keyed, counted)), round(NEAR_IN_TIME / reference.step)
    helped = np.convolve(np.pad(counted & (assist > HELPED), reach), np.ones(2 * reach + 1), "valid") > 0
    for steps in runs(helped & counted):
        explained = any(flight[0] - reach <= steps[-1] and steps[0] <= flight[-1] + reach for flight, _ in found)
        if assist[steps].sum() * reference.step > LEAST_HELP and not explained:
            first, last = (shot.frame_at(each * reference.motion.step) for each in steps[[0, -1]])
            found.append((steps, f"Frames {first} to {last} {_cause(keyed, steps)}"))
    lines = [line for _, line in sorted(found, key=lambda each: each[0][0])]
    return (*lines[:MOST_NAMED], *[f"So are {len(lines) - MOST_NAMED} later stretches"] * (len(lines) > MOST_NAMED))


def _flights(shot: KeyedShot, keyed: Script, counted: Array) -> Iterator[tuple[Array, str]]:
    reference, creature = keyed.reference, keyed.reference.creature
    length, step, heights = creature.length_scale, reference.motion.step, keyed.demand.centres[:-1, 2]
    clear = (ContactSpheres.of(creature).bottoms(creature, keyed.poses)[..., 2] - reference.floors).min(1)[:-1]
    highest = highest_arc(creature) if creature.legs else 0.0
    for steps in runs((clear > NEAR_GROUND * length) & counted & (shot.world.fluid is None)):
        if len(steps) * reference.step < SHORTEST_FLIGHT:
            continue
        first, last = (shot.frame_at(each * step) for each in steps[[0, -1]])
        seconds, line = len(steps) * step, np.linspace(heights[steps[0]], heights[steps[-1]], len(steps))
        arc, needed = float((heights[steps] - line).max()), EARTH_GRAVITY * seconds**2 / 8
        launch = EARTH_GRAVITY * seconds / 2 + (line[-1] - line[0]) / seconds
        times = max(launch, 0) ** 2 / (2 * EARTH_GRAVITY) / highest if highest else 0.0
        legs = f"{rounded(times)} times the legs' strength"
        jumps = steps[0] > np.argmax(counted) and bool(highest)
        if needed - arc > OFF_ITS_ARC * length and not jumps:
            yield steps, f"It floats in frames {first} to {last}, which is impossible: nothing holds it up"
        elif needed - arc > OFF_ITS_ARC * length:
            hangs = (
                f"{rounded(seconds)} s aloft needs a rise of {rounded(needed)} m, and it is keyed with {rounded(arc)} m"
            )
            hangs += f". So high a jump needs {legs}" * bool(times > 1)
            yield steps, f"The jump at frame {first} hangs in the air, which is impossible: {hangs}"
        elif jumps and times > BEYOND:
            yield steps, f"The jump at frame {first} is impossible: it needs {legs}"
        elif arc - needed > 2 * OFF_ITS_ARC * length:
            takes = np.sqrt(8 * arc / EARTH_GRAVITY)
            falls = f"{rounded(arc)} m up and down takes {rounded(takes)} s, and not {rounded(seconds)} s"
            yield steps, f"The jump at frame {first} falls faster than anything can, which is impossible: {falls}"


def _cause(keyed: Script, steps: Array) -> str:
    creature, demand, muscles = keyed.reference.creature, keyed.demand, keyed.muscles
    torques, roles = demand.unaided[steps], roles_of(creature)[creature.axis_bodies]
    able = muscles.available(keyed.reference.motion.angles[steps], demand.speeds[steps], torques)
    needs = np.quantile(abs(torques) / np.maximum(able, 0.2 * muscles.greatest + 1e-300), 0.9, axis=0)
    needs *= (muscles.greatest > 0) & (np.isin(roles, ("leg", "trunk")) | (not creature.legs))
    if needs.max(initial=0) > BEYOND:
        axis = needs.argmax()
        where = f'the {plural(roles[axis])}, at "{creature.bodies[creature.axis_bodies[axis]].name}"'
        return f"are impossible: they need {rounded(needs[axis])} times the strength of {where}"
    if not demand.supported[steps].any():
        return "are impossible: nothing bears its weight there"
    return "are off balance, which is impossible: the ground cannot push it that way from where it stands"
