"""Generated ground for the terrain task: hills, slopes and steps. Lengths are in leg lengths."""

import numpy as np

from ...solver.ground import HeightField
from ...solver.mechanics.posing import Array

STEEPEST = np.tan(np.radians(15))
HIGHEST_STEP = 0.15
STAIR_STEEPNESS = 1.5
SPACING = 0.08
TERRAIN_SPREAD = 16.0  # between the level patches that creatures start on
_SIDE = 2 * TERRAIN_SPREAD
_BLOCK = 4.0  # the side of a raised or sunken block


def make_course(seed: int, difficulty: float, leg_length: float, stairs: bool = False) -> HeightField:
    """It repeats without end. At difficulty 1 its slopes reach 15 degrees and its steps 15% of a leg.

    With `stairs`, its hills are steeper, and cut into such steps.
    """
    rng = np.random.default_rng([seed, 0xC0])
    x, y = np.meshgrid(*[np.arange(round(_SIDE / SPACING)) * SPACING] * 2, indexing="ij")
    hills = np.zeros_like(x)
    for _ in range(6):
        waves = rng.integers(-4, 5, 2) if rng.random() < 0.7 else np.array([rng.integers(2, 4), 0])
        hills += np.sin(2 * np.pi * ((waves[0] * x + waves[1] * y) / _SIDE + rng.random())) / max(np.hypot(*waves), 1)
    to_start = np.hypot(*(abs((each + TERRAIN_SPREAD / 2) % TERRAIN_SPREAD - TERRAIN_SPREAD / 2) for each in (x, y)))
    hills = _level_at_starts(hills, x, y, to_start)
    hills *= STEEPEST / np.hypot(*np.gradient(hills, SPACING)).max()
    if stairs:
        terraces = np.round(hills * STAIR_STEEPNESS / HIGHEST_STEP) * HIGHEST_STEP
        return HeightField(terraces * difficulty * leg_length, SPACING * leg_length, repeats=True)
    blocks = round(_SIDE / _BLOCK)
    raised = rng.integers(0, 2, (blocks, blocks)) * HIGHEST_STEP
    column, row = (((each + _BLOCK / 2) // _BLOCK).astype(int) % blocks for each in (x, y))
    return HeightField((hills + raised[column, row]) * difficulty * leg_length, SPACING * leg_length, repeats=True)


def _level_at_starts(hills: Array, x: Array, y: Array, to_start: Array) -> Array:
    """A creature starts in its stance, which needs level ground."""
    per_start = round(TERRAIN_SPREAD / SPACING)
    nearest = (np.round(each / TERRAIN_SPREAD).astype(int) % 2 * per_start for each in (x, y))
    blend = np.clip((to_start - 1.2) / 5, 0, 1)
    start_height = hills[tuple(nearest)]
    return np.asarray(start_height + (hills - start_height) * blend**2 * (3 - 2 * blend))
