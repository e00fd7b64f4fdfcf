"""Wait for Engine, for scripts: no timer fires while one runs, or without a window."""

import bpy

from ...solver.errors import ThewError
from . import pulse
from .follow.session import current_following
from .preferences import installation
from .preview.session import current_stage
from .reporting import reports_errors
from .train.operators import current_training


def _problems() -> dict[object, str]:
    stage = current_stage()
    workers = installation(), current_training(), stage.client if stage else None, current_following()
    return {worker: worker.problem for worker in workers if worker and worker.problem}


class THEW_OT_wait(bpy.types.Operator):
    """Wait until the engine has finished installing, training, simulating, solving and recording"""

    bl_idname = "thew.wait"
    bl_label = "Wait for Engine"
    bl_options = {"INTERNAL"}
    __annotations__ = {
        "seconds": bpy.props.FloatProperty(
            name="Seconds", description="Give up after this long", default=1e9, min=0, options={"SKIP_SAVE"}
        )
    }

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        known = _problems()
        context.view_layer.update()  # so that what the script has just changed counts as pending
        if stage := current_stage():
            stage.read_again()
        if following := current_following():
            following.note_change(of_keys=False)
        finished = pulse.wait(self.seconds)
        for worker, problem in _problems().items():
            if problem != known.get(worker):
                raise ThewError(problem)
        return {"FINISHED" if finished else "CANCELLED"}


CLASSES = (THEW_OT_wait,)
