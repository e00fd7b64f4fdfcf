from dataclasses import replace

import mujoco
import numpy as np
import pytest

from support.training_clips import as_clip, with_clip
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.body.mjcf import creature_to_mjcf
from thew.solver.mechanics import rotations
from thew.solver.mechanics.statics import centre_of_mass
from thew.training.planners.demands import demands
from thew.training.planners.leaps import leap
from thew.training.planners.planned_motion import PlannedMotion
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.fitting import objections
from thew.training.tasks.skills.imitating import motion_named
from thew.training.tasks.skills.leaping import push_share


def every_frame(creature, reference):
    return demands(creature, reference, np.linspace(0, reference.seconds, len(reference.angles)))


def scaled(creature, strength):
    return replace(creature, muscles=tuple(replace(m, max_force=m.max_force * strength) for m in creature.muscles))


def test_demanded_torques_are_those_of_mujocos_inverse_dynamics():
    creature, times = sample_creature("biped"), np.linspace(0, 2, 2001)
    ranges = np.array([axis.range for _, axis in creature.axes])
    angles = 0.5 * ranges[:, 1] * np.sin(3 * times[:, None] + np.arange(len(ranges))) ** 2
    positions = np.c_[np.sin(3 * times), times**2, 5 + np.cos(2 * times)]
    turns = rotations.from_vector(np.c_[np.sin(2 * times), 2 * times, 0.3 * times])
    found = demands(
        creature, PlannedMotion(2, False, positions, turns, angles, np.zeros((2001, 2), bool), times), times[[900]]
    )

    model = mujoco.MjModel.from_xml_string(creature_to_mjcf(creature))
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    data, states, rates = mujoco.MjData(model), np.hstack([positions, turns, angles]), np.zeros((2, model.nv))
    for rate, frame in zip(rates, (899, 900), strict=True):
        mujoco.mj_differentiatePos(model, rate, 0.001, states[frame], states[frame + 1])
    data.qpos, data.qvel, data.qacc = states[900], rates.mean(0), (rates[1] - rates[0]) / 0.001
    mujoco.mj_inverse(model, data)
    assert abs(data.qfrc_inverse[6:]).max() > 10
    assert found.torques[0] == pytest.approx(data.qfrc_inverse[6:], abs=0.02 * abs(data.qfrc_inverse[6:]).max())


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
def test_a_jump_crouches_flies_a_parabola_to_its_goal_and_never_slides(name):
    creature = sample_creature(name)
    reference, length = leap(creature, 0.45, 0.6), creature.length_scale
    motion, aloft = every_frame(creature, reference), ~reference.planted[:, 0]
    path = (motion.centre - centre_of_mass(creature)) / length
    assert path[:, 2].max() == pytest.approx(0.45, abs=0.02)
    assert path[: aloft.argmax(), 2].min() < -0.2
    assert path[-1] == pytest.approx((0.6, 0, 0), abs=0.02)
    times = np.linspace(0, reference.seconds, len(aloft))
    assert 2 * np.polyfit(times[aloft], motion.centre[aloft, 2], 2)[0] == pytest.approx(-9.81, rel=0.01)
    for leg in creature.legs:  # it leaves from its toes
        foot = [creature.body_index[each] for each in leg.foot]
        assert abs(motion.clearances[~aloft][:, foot].min(1)).max() < 0.02 * length
    assert motion.clearances.min() > -0.02 * length


def test_a_flip_keeps_its_momentum_and_spins_faster_when_tucked():
    creature = sample_creature("biped")
    reference = leap(creature, 0, 0, flip=True)
    motion, flight = every_frame(creature, reference), np.flatnonzero(~reference.planted[:, 0])[3:-3]
    assert motion.momentum[flight, 1] == pytest.approx(motion.momentum[flight, 1].mean(), rel=0.1)
    assert motion.root_spin[:, 1].mean() * reference.seconds == pytest.approx(-2 * np.pi, rel=0.03)
    assert motion.root_spin[flight[len(flight) // 2], 1] < 1.5 * motion.root_spin[flight[-1] + 3, 1]


def test_a_cycle_travels_on_and_any_other_clip_holds_its_end():
    cycle, once = (motion_named(with_clip("biped", cycle), "Hop") for cycle in (True, False))
    times, travel = np.array([0.3, 2.3]) * cycle.seconds, cycle.root_positions[-1] - cycle.root_positions[0]
    assert np.diff(cycle.at(times).root_positions, axis=0)[0] == pytest.approx(2 * travel)
    assert once.at(times).root_positions[1] == pytest.approx(once.root_positions[-1])


def test_a_clip_is_found_by_name_or_refused_with_the_choices():
    one = with_clip("biped")
    two = replace(one, clips=(*one.clips, replace(one.clips[0], name="Skip")))
    assert motion_named(one, "").clip == "Hop"
    assert motion_named(two, "skip").clip == "Skip"
    for creature, name, message in (
        (two, "", "Hop, Skip"),
        (two, "Skop", "Skip"),
        (replace(one, clips=()), "", "no clip"),
    ):
        with pytest.raises(ThewError, match=message):
            motion_named(creature, name)


def test_a_weak_flipper_is_told_how_much_more_strength_it_takes():
    creature = sample_creature("biped")
    assert objections(creature, TASKS["backflip"]) == []
    weak = scaled(creature, 0.4)
    assert push_share(weak, 0, True) == pytest.approx(push_share(creature, 0, True) / 0.4)
    (finding,) = objections(weak, TASKS["backflip"])
    more = int(finding.message.split("about ")[1].split("%")[0]) / 100
    assert objections(scaled(weak, 1 + more), TASKS["backflip"]) == []
    assert objections(scaled(weak, 1 + more - 0.06), TASKS["backflip"]) != []
    assert "only about" in objections(scaled(creature, 0.45), TASKS["jump"])[0].message


def test_a_clip_beyond_the_muscles_names_the_bones():
    creature = with_clip("biped")
    assert objections(creature, TASKS["imitate"]) == []
    findings = objections(scaled(creature, 0.2), TASKS["imitate"])
    assert {"thigh.L", "thigh.R"} <= {finding.body for finding in findings}
    hurried = as_clip("Hop", leap(creature, 0.3, 0.5), seconds=0.3 * creature.clips[0].seconds)
    assert objections(replace(creature, clips=(hurried,)), TASKS["imitate"])


def test_climbing_needs_grippers_that_can_bear_it():
    creature = sample_creature("monster")

    def gripping(share):
        return replace(creature, bodies=tuple(replace(body, grip=body.grip * share) for body in creature.bodies))

    assert objections(creature, TASKS["climb"]) == []
    assert [finding.severity for finding in objections(gripping(0.1), TASKS["climb"])] == ["warning"]
    assert [finding.severity for finding in objections(gripping(0), TASKS["climb"])] == ["error"]
