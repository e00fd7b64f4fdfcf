"""A clip never changes the creature's body; the run that follows it gets wider ranges, and says so."""

import functools
import json
from dataclasses import replace

import numpy as np
import pytest

from support.anatomy_rigs import body
from support.clip_actions import MEASURE, PLAN, RIG, keyed, said, sketch_of, squat
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.clips import with_clips
from thew.addon.anatomy.plan import AxisPlan
from thew.addon.engine.edits import is_older_export
from thew.cli.main import execute
from thew.solver.body.adaptation import adapted_to
from thew.solver.body.creature_file import creature_from_text, creature_to_text, load_creature, save_creature
from thew.solver.errors import ThewError
from thew.solver.motion.findings import check_clips

pytestmark = pytest.mark.usefixtures("blender")

LIMP_HEAD = replace(
    PLAN,
    bones=PLAN.bones
    | {"head": replace(PLAN.bones["head"], joint="passive"), "chest": replace(PLAN.bones["chest"], edited=("axes",))},
    muscles=tuple(muscle for muscle in PLAN.muscles if muscle.path[-1].bone != "head"),
)


@functools.cache
def nodder():
    """Its clips take a passive head beyond its range, each one way, and a chest whose range was set by hand."""
    armature, sketches = None, []
    for name, nod in (("Down", 1.1), ("Up", -1.0)):
        armature = keyed(lambda time: squat(0), 0.25, name=name, armature=armature, times=[0, 0.25])
        armature.pose.bones["head"].rotation_mode = "XYZ"
        armature.pose.bones["head"].rotation_euler.x = nod
        armature.pose.bones["chest"].rotation_quaternion = np.cos(0.45), -np.sin(0.45), 0, 0
        sketches.append(sketch_of(armature, name))
    return with_clips(RIG, LIMP_HEAD, sketches, MEASURE)


def nod_range(creature):
    return body(creature, "head").joint.axes[0].range


def test_a_creature_with_clips_has_the_body_of_one_without():
    assert replace(nodder(), clips=()) == build_creature(RIG, LIMP_HEAD, MEASURE)
    assert creature_from_text(creature_to_text(nodder())) == nodder()
    assert adapted_to(nodder(), []) == (nodder(), [])


def test_guessed_joints_adapt_to_the_clips_named_and_those_set_by_hand_do_not():
    plain = nodder()
    down, notes = adapted_to(plain, ["Down"])
    assert nod_range(down)[1] > 1.1 > nod_range(plain)[1]
    assert nod_range(down)[0] == nod_range(plain)[0]
    assert (body(down, "head").joint.kind, len(down.muscles)) == ("driven", len(PLAN.muscles))
    assert body(down, "chest") == body(plain, "chest")
    assert 'widens the range of "head"' in notes[0]
    assert 'gives muscles to "head"' in notes[1]
    assert all(said(plain.clips[0], note) for note in notes)
    lower, upper = np.transpose([axis.range for _, axis in down.axes])
    assert ((lower <= plain.clips[0].angles) & (upper >= plain.clips[0].angles)).all()
    assert {finding.body for finding in check_clips(plain)} == {"chest"}

    both = adapted_to(plain, ["Up", "Down"])[0]
    assert nod_range(both) == (nod_range(adapted_to(plain, ["Up"])[0])[0], nod_range(down)[1])
    assert nod_range(both)[0] < -1.0
    assert adapted_to(both, ["Down", "Up"]) == (both, [])
    with pytest.raises(ThewError, match='did you mean "Down"'):
        adapted_to(plain, ["Dawn"])


def test_the_adapted_body_is_the_one_that_the_same_joints_set_by_hand_give():
    both = adapted_to(nodder(), ["Down", "Up"])[0]
    axes = zip(PLAN.bones["head"].axes, body(both, "head").joint.axes, strict=True)
    head = replace(PLAN.bones["head"], axes=tuple(AxisPlan(old.direction, new.range) for old, new in axes))
    by_hand = build_creature(RIG, replace(PLAN, bones=PLAN.bones | {"head": head}), MEASURE)
    assert body(both, "head") == body(by_hand, "head")
    assert set(both.mirror_muscles) == set(by_hand.mirror_muscles)
    made = {muscle.name: muscle for muscle in both.muscles}
    for muscle in (each for each in by_hand.muscles if each.path[-1].body == "head"):
        for name in ("max_force", "optimal_length", "stance_stretch", "max_speed"):
            assert getattr(made[muscle.name], name) == pytest.approx(getattr(muscle, name), rel=1e-4)


def test_a_file_whose_body_was_widened_at_export_is_trained_and_resumed_as_it_is():
    clips = tuple(replace(clip, adaptations=()) for clip in nodder().clips)
    older = replace(adapted_to(nodder(), ["Down", "Up"])[0], clips=clips)
    assert adapted_to(older, ["Down"]) == (older, [])
    assert is_older_export(older, nodder())
    assert not is_older_export(adapted_to(nodder(), ["Down"])[0], nodder())
    assert not is_older_export(replace(older, height=2 * older.height), nodder())
    assert not is_older_export(replace(older, clips=(replace(clips[0], asked=clips[1].asked), clips[1])), nodder())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda head: head.update(body="haed"), 'did you mean "head"'),
        (lambda head: head["joint"]["axes"].pop(), "another number of axes"),
        (lambda head: head["joint"]["axes"][0].update(range=[-90, 90]), "radians"),
        (lambda head: head["muscles"][0].update(max_force=0), "max_force must be above zero"),
    ],
)
def test_a_spoilt_adaptation_is_refused_by_name(spoil, message):
    data = json.loads(creature_to_text(nodder()))
    spoil(next(each for each in data["clips"][0]["adaptations"] if each["body"] == "head"))
    with pytest.raises(ThewError, match=message):
        creature_from_text(json.dumps(data))


@pytest.mark.engine
def test_a_run_reports_and_keeps_the_adapted_body_and_resumes(tmp_path, capfd):
    from thew.training.runs.policy import load_policy

    save_creature(nodder(), path := tmp_path / "c.json")
    train = ["train", str(path), "--clip", "down", "--threads", "1", "--samples", "1", "-o", str(tmp_path / "run")]
    assert not execute(train)
    down, notes = adapted_to(nodder(), ["Down"])
    assert "\n".join(notes) in capfd.readouterr().err
    assert load_creature(tmp_path / "run" / "creature.json") == load_policy(tmp_path / "run").creature == down
    assert not execute([*train, "--resume"])
    assert load_creature(path) == nodder()
