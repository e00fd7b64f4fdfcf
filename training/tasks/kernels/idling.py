"""Keeps a standing creature alive: it breathes, shifts its weight and looks about."""

from ....solver.kernels.algebra import circle, clamp, smaller, square, vector
from ....solver.kernels.bridge import any_lane, wide
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes
from ....solver.units import STEP
from .layout import TaskBatch

IDLE_PERIOD = 32.0  # in which all of it comes round, so that a stand can loop: ten seconds for a person
WAKING = 3.0  # over which it begins
SHIFT = 0.022  # leg lengths to either side


@wide
def _held(wave: Lanes) -> Lanes:
    """It goes to one side, stays a while, and goes to the other."""
    wave = clamp(wave, -1.0, 1.0)
    return wave * (1.5 - 0.5 * square(wave))


@stage
def idle(batch: TaskBatch) -> None:
    """Adds to the joints' references."""
    time = batch.episode.age * STEP
    amount = batch.settings.liveliness * (1.0 - batch.gait.stepping) * smaller(time * (1 / WAKING), 1.0)
    if not any_lane(amount > 0.0):
        return
    phase = time * (1 / IDLE_PERIOD)
    slow, twice, thrice = circle(phase), circle(2.0 * phase + 0.2), circle(3.0 * phase)
    breath, glance = (0.5 - 0.5 * thrice[1]) * amount, _held(0.9 * twice[0] + 0.8 * slow[1]) * amount
    nod, shift = _held(0.7 * thrice[0] - 0.6 * twice[1]) * amount, _held(1.6 * slow[0]) * amount * SHIFT
    glance, nod = glance * (1.0 - batch.gait.gaze.z), nod * (1.0 - batch.gait.gaze.z)
    for index in range(len(batch.axes)):
        pattern, joint = batch.patterns[index], batch.joint_references[index]
        angle = pattern.breath * breath + pattern.glance * glance + pattern.nod * nod - pattern.aside * shift
        joint.angle, joint.target = joint.angle + angle, joint.target + angle
    for leg in range(len(batch.feet) if len(batch.strides) else 0):  # the pattern gives the feet no places
        batch.foot_references[leg].position -= vector(0.0, shift, 0.0)
