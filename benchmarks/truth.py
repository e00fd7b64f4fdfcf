"""The worst figure for each of the solver's guarantees, over the samples and ten random creatures.

    python benchmarks/truth.py [measures] [opponent]

The tests bound the same measures. `opponent` trains PPO against the solver for a minute or so.
"""

import sys
from pathlib import Path

import numpy as np

from thew.addon.samples.catalogue import sample_creature

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import solver_measures as measure
from support.solver_creatures import random_creature
from support.training_opponent import oppose

SAMPLES = ("biped", "quadruped", "monster")
OPPONENT_SAMPLES = 750_000


def measures() -> None:
    creatures = [*map(sample_creature, SAMPLES), *map(random_creature, range(10))]
    driven = [(creature, kind) for creature in creatures for kind in ("random", "all-or-nothing")]
    for label, found in {
        "joint accelerations against MuJoCo, relative": [measure.acceleration_error(each, 0) for each in creatures],
        "the same under full muscle load": [measure.acceleration_error(each, 0, loaded=True) for each in creatures],
        "joint angles under full muscle load, relative": [measure.loaded_motion_error(each) for each in creatures],
        "muscle lengths and forces against MuJoCo": [measure.muscle_error(each, 0) for each in creatures],
        "flailing in space: m/s gained, share of angular momentum": [measure.drift_in_space(*each) for each in driven],
        "off the parabola, m": [measure.parabola_error(*each) for each in driven],
        "sideways on ice, m": [measure.travel_on_ice(*each) for each in driven],
        "pull in weights, share outside the cone": [measure.cone_excess(*each) for each in driven],
        "creep 2 degrees under the friction angle, m": [measure.slide_on_slope(-2)],
        "slide 2 degrees over it, m": [measure.slide_on_slope(2)],
        "limp drop: peak energy, last speed in m/s, weight error": [measure.limp_drop(each) for each in creatures],
        "energy beyond the muscles' work, weight x leg length": [measure.unexplained_energy(*each) for each in driven],
        "past a limit, degrees": [measure.limit_overshoot(*each, 1) for each in driven],
        "the same at ten times the strength": [measure.limit_overshoot(*each, 10) for each in driven],
        "5 cm against 100 m, leg lengths": [measure.scaled_difference(*each) for each in driven],
    }.items():
        print(f"{label}:", *(f"{value:.3g}" for value in np.atleast_1d(np.max(found, 0))), flush=True)


def opponent() -> None:
    for goal in ("height", "speed on ice"):
        found = oppose(sample_creature("quadruped"), goal, OPPONENT_SAMPLES)
        print(f"{goal}:", "; ".join(f"{what} {value:.3g}" for what, value in found.items()), flush=True)


if __name__ == "__main__":
    parts = {"measures": measures, "opponent": opponent}
    for part in sys.argv[1:] or parts:
        parts[part]()
