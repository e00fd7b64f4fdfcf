"""Reading the script: the frames of a motion to follow, or of poses to start from.

Each creature is at a frame of its own, so numbers are fetched lane by lane. A frame's numbers come in the order
of CUE_COLUMNS, then of OTHER_COLUMNS, which have a number for each axis or leg, or a vector for each link.
"""

from ....solver.kernels.algebra import Quat, Vec3, clamp, conjugate, floor, length, splat, vector, where
from ....solver.kernels.bridge import get_lane, with_lane
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask
from ....solver.kernels.spatial import Spatial
from ....solver.kernels.target import WIDTH
from .bearing import level
from .chance import either_way, uniform
from .layout import Arena

CUE_COLUMNS = {
    **dict.fromkeys(("next", "over", "lying", "airborne", "height", "phase", "goal_height", "goal_distance"), 1),
    "orientation": 4,
    "velocity": 3,
    "momentum": 3,
    "root_height": 1,
    "root_spin": 3,
    "root_velocity": 3,
}
OTHER_COLUMNS = {"angles": "axes", "speeds": "axes", "targets": "axes", "swings": "legs", "centres": "links"}
_ORIENTATION, _ROOT, _ANGLES = 8, 18, sum(CUE_COLUMNS.values())


@stage
def _number(arena: Arena, column: int) -> Lanes:
    width = arena.rules.script_width
    frames, numbers = clamp(arena.cue.frame, 0.0, len(arena.script) // width - 1), splat(0.0)
    for lane in range(WIDTH):
        numbers = with_lane(numbers, lane, arena.script[int(get_lane(frames, lane)) * width + column].number)
    return numbers


@stage
def _vector(arena: Arena, column: int) -> Vec3:
    return Vec3(_number(arena, column), _number(arena, column + 1), _number(arena, column + 2))


@stage
def _orientation(arena: Arena) -> Quat:
    return Quat(_number(arena, _ORIENTATION), _vector(arena, _ORIENTATION + 1))


@inlined
def turn_from_cue(arena: Arena) -> Quat:
    """That takes the root from how it should be to how it is, in the world's axes."""
    return arena.whole.orientation * conjugate(arena.cue.orientation)


@stage
def choose_start(arena: Arena, fresh: Mask) -> None:
    choices = clamp(floor(uniform(arena, fresh) * len(arena.starts)), 0.0, len(arena.starts) - 1)
    frames = splat(0.0)
    for lane in range(WIDTH):
        frames = with_lane(frames, lane, arena.starts[int(get_lane(choices, lane))].number)
    arena.cue.frame = where(fresh, frames, arena.cue.frame)


@stage
def follow_script(arena: Arena) -> None:
    """Make each creature's frame its cue and its pattern."""
    cue, axes = arena.cue, len(arena.axes)
    cue.next, cue.over, cue.lying = _number(arena, 0), _number(arena, 1), _number(arena, 2)
    cue.airborne, cue.height, cue.phase = _number(arena, 3), _number(arena, 4), _number(arena, 5)
    cue.goal_height, cue.goal_distance = _number(arena, 6), _number(arena, 7)
    cue.orientation, cue.velocity = _orientation(arena), _vector(arena, _ORIENTATION + 4)
    cue.momentum = _vector(arena, _ORIENTATION + 7)
    arena.guide.speed = length(level(cue.velocity))
    for index in range(axes):
        arena.cue_angles[index].value = _number(arena, _ANGLES + index)
        arena.pattern_angles[index].value = _number(arena, _ANGLES + 2 * axes + index)
    for index in range(len(arena.feet)):
        arena.feet[index].swing = _number(arena, _ANGLES + 3 * axes + index)
    for index in range(len(arena.links)):
        arena.cue_centres[index].position = _vector(arena, _ANGLES + 3 * axes + len(arena.feet) + 3 * index)


@stage
def take_scripted_state(arena: Arena, fresh: Mask) -> None:
    whole, root, axes = arena.whole, arena.link_states[0], len(arena.axes)
    for index in range(axes):
        joint, axis = arena.axes[index], arena.joint_axes[index]
        angle = _number(arena, _ANGLES + index) + either_way(arena, fresh) * arena.rules.variation * 0.02
        joint.angle = where(fresh, clamp(angle, axis.lower, axis.upper), joint.angle)
        joint.speed = where(fresh, _number(arena, _ANGLES + axes + index), joint.speed)
    start = level(arena.rules.stance_root) + vector(0.0, 0.0, _number(arena, _ROOT))
    whole.centre = where(fresh, start, whole.centre)
    whole.orientation = where(fresh, _orientation(arena), whole.orientation)
    root.motion = where(fresh, Spatial(_vector(arena, _ROOT + 1), _vector(arena, _ROOT + 4)), root.motion)
