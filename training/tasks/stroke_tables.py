"""A planned stroke as the constant tables of `kernels.layout`."""

import numpy as np

from ...solver.runtime import constants
from ...solver.runtime.storage import Tables
from ..planners.strokes.stroke import FIRST_MODE, HARMONICS, REARING, Stroke
from .kernels import layout
from .kernels.layout import TaskBatch

# Stored policies were trained with these, so they stay as they are.
TEMPO = 0.1  # of the frequency, for a unit of action
LEAD = 0.05  # time by which the targets run ahead, as muscles are slow to answer
GLIDING = 7.0  # a flier holds its wings still on a descent of 1.5 in this many
FLYING = {"steepest": 0.2, "rising": 3.0, "beats_to_speed": 9.0}
SWIMMING = {"steepest": 0.3, "rising": 1.5, "beats_to_speed": 4.0}
TAIL_BEATS = SWIMMING | {"beats_to_speed": 8.0}  # they are quick, and each pushes little


def stroke_tables(stroke: Stroke | None) -> Tables:
    if stroke is None:
        return {
            TaskBatch.strokes: constants(layout.StrokeModel, 0),
            TaskBatch.stroke_shapes: constants(layout.StrokeShape, 0),
        }
    flies, shapes = stroke.name == "fly", stroke.shapes.swapaxes(0, 1)
    manner = {"fly": FLYING, "side": TAIL_BEATS, "vertical": TAIL_BEATS}.get(stroke.name, SWIMMING)
    standing = [False] * FIRST_MODE + [name in ("crouch", "reach", "arch") for name in stroke.mode_names]
    rows = shapes.reshape(-1, 1 + 2 * HARMONICS)
    return {
        TaskBatch.strokes: constants(
            layout.StrokeModel,
            1,
            **{name: getattr(stroke, name) for name in ("speed", "frequency", "turning", "hurry", "gravity")},
            length=stroke.size,
            flies=flies,
            acceleration=stroke.speed * stroke.frequency * stroke.gravity / manner["beats_to_speed"],
            steepest=manner["steepest"] * (stroke.name not in ("slither", "paddle")),
            rising=manner["rising"],
            gliding=GLIDING,
            rearing=REARING,
            tempo=TEMPO,
            lead=LEAD,
        ),
        TaskBatch.stroke_shapes: constants(
            layout.StrokeShape,
            len(rows),
            mean=rows[:, 0],
            cosines=rows[:, 1 : 1 + HARMONICS],
            sines=rows[:, 1 + HARMONICS :],
            standing=np.tile(standing, len(shapes)),
        ),
    }
