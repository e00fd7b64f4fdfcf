"""The planners that an order term can name.

Each fills the reference and measures the body against it. It is called once a step with `advancing`, and without it
when an episode starts; such a call must change nothing for the creatures that are under way.
"""

from ....solver.kernels.compiling import switch
from .clambering import clamber
from .gait_planner import gait, placement, rise
from .motion_planner import motion
from .rising import way_up
from .stride_planner import strides
from .stroking import stroke

PLANNERS = (gait, placement, rise, motion, strides, stroke, clamber, way_up)
plan = switch(PLANNERS)
