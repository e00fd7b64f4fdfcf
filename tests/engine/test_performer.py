from dataclasses import replace

import numpy as np
import pytest

from thew.addon.samples.catalogue import sample_creature
from thew.solver.body.creature import Clip
from thew.training.performing.shot import Shot, muscle_groups, plain_cues
from thew.training.tasks.catalogue import TASKS

pytestmark = pytest.mark.engine
FRAMES = 20


def performer_of(task, kind="mlp", **cues):
    from support.untrained import untrained_policy
    from thew.training.performing.performer import Performer

    creature = sample_creature("quadruped")
    still = (creature.bodies[0].pivot,) * 2, ((1.0, 0.0, 0.0, 0.0),) * 2, ((0.0,) * len(creature.axes),) * 2
    creature = replace(creature, clips=(Clip("Still", 1.0, True, *still, ((True,) * 4,) * 2),))
    groups = tuple(dict.fromkeys(muscle_groups(creature)))
    shot = Shot(24, groups, plain_cues(FRAMES, len(groups)))
    shot.cues["travel"] = 1
    for name, value in cues.items():
        shot.cues[name] = value
    return Performer(creature, untrained_policy(creature, task, kind), shot)


def changed(shot, frame, **cues):
    other = replace(shot, cues=shot.cues.copy())
    for name, value in cues.items():
        other.cues[name][frame:] = value
    return other


@pytest.mark.parametrize(
    ("task", "control", "kind"),
    [
        ("imitate", "reflex", "mlp"),
        ("jump", "reflex", "graph"),
        ("getup", "excitation", "mlp"),
        ("climb", "reflex", "mamba"),
        ("walk", "torque", "mlp"),
        ("walk", "speed", "mamba"),
    ],
)
def test_the_take_is_what_was_shown_after_a_rewind_and_nothing_holds_it_up(task, control, kind):
    performer = performer_of(replace(TASKS[task], control=control), kind)
    plain, first = performer.shot, performer.frames(0, FRAMES)
    performer.redirect(changed(plain, 8, gravity=0.5, hills=0.3))
    assert not np.array_equal(performer.frames(0, FRAMES)["root"], first["root"])
    performer.redirect(plain)
    again, take = performer.frames(0, FRAMES), performer.take()
    assert all(np.array_equal(again[name], first[name]) for name in first)
    assert np.interp((FRAMES - 1) / 24, take.time, take.positions[:, 0, 2]) == pytest.approx(
        first["root"][-1, 2], abs=2e-3
    )
    assert not take.replay["input.bodies.push"].any()
    assert (take.replay["input.whole.gravity"][..., :] == (0, 0, -1)).all()
    assert ("clip_root" in first, "slope" in first) == (task == "imitate", task == "climb")
    assert (take.clip, take.world_at(0).is_plain) == ("Still" * (task == "imitate"), task != "climb")


@pytest.mark.parametrize(("task", "control"), [("walk", "speed"), ("climb", "reflex")])
def test_going_limp_lets_go_of_motors_and_grips(task, control):
    performer = performer_of(replace(TASKS[task], control=control))
    performer.redirect(changed(performer.shot, 10, limp=1))
    replay = performer.take().replay
    held = (replay["input.motors.speed_strength"].sum((1, 2, 3)) + replay["input.bodies.grip"].sum((1, 2, 3))) > 0
    assert held[:10].all() and not held[-10:].any()


def test_a_jump_is_ordered_within_what_was_learned():
    from thew.training.tasks.kernels.layout import TaskBatch

    def goal(**cues):
        storage = performer_of(TASKS["jump"], **cues).environment.storage
        return [
            storage.read(name).item() for name in (TaskBatch.reference.goal_height, TaskBatch.reference.goal_distance)
        ]

    leg, task = sample_creature("quadruped").length_scale, TASKS["jump"]
    assert goal(jump_height=0.3 * leg, jump_distance=0.5 * leg) == pytest.approx([0.3, 0.5], abs=0.02)
    assert goal(jump_height=50)[0] == pytest.approx(task.heights[1], abs=0.02)
