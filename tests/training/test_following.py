from dataclasses import replace

import numpy as np
import pytest

from support.keyed_shots import RATE, at, centres, chest_of, departures, felled, held, swing_after_a_stop
from support.solid_shapes import box
from thew.addon.samples.catalogue import sample_creature
from thew.solver.errors import ThewError
from thew.solver.mechanics import rotations
from thew.solver.mechanics.clip_poses import body_centres
from thew.solver.mechanics.posing import pose_bodies
from thew.solver.motion.footing import ContactSpheres
from thew.solver.take import load_take, save_take
from thew.training.following.groups import bodies_in
from thew.training.following.performance import follow
from thew.training.following.shot import Hit, Pin
from thew.training.following.solving import solve

BIPED, QUADRUPED = sample_creature("biped"), sample_creature("quadruped")
AHEAD, LEFT, UP = np.eye(3)


def bent(shot, name, vectors):
    """With this body, and all beyond it, turned about its pivot."""
    turns = shot.turns.copy()
    turns[:, bodies_in(shot.creature, name)] = rotations.from_vector(vectors)[:, None]
    return replace(shot, turns=turns, positions=pose_bodies(shot.creature, shot.positions[:, 0], turns).positions)


def waving(seconds=2.0):
    shot = held(BIPED, seconds)
    return bent(shot, "upper_arm.L", np.outer(np.sin(shot.times * 2.5) ** 2, (1.0, -0.6, 0)))


def test_the_muscles_perform_the_keys_and_a_limp_arm_does_not():
    shot = waving()
    take = follow(shot)
    assert departures(shot, take).max() < 0.015
    shot.tension[:, bodies_in(BIPED, "upper_arm.L")] = 0
    limp = follow(shot)
    assert departures(shot, limp).max() > 0.04
    assert limp.activations.mean() < take.activations.mean()


@pytest.mark.parametrize("turn", [(0, 0, 0.7), (2.2, 0, 0)])
def test_a_hinge_gains_the_axes_that_the_keys_use_unless_it_was_set_by_hand(turn):
    shot = held(BIPED, 1.5)
    shot = bent(shot, "hand.L", np.outer(np.minimum(shot.times, 1), turn))

    def miss(take):
        hand = BIPED.body_index["hand.L"]
        return np.linalg.norm(
            rotations.turns_between(take.poses.rotations[-1, hand], shot.sketch.poses.rotations[-1, hand])
        )

    assert miss(follow(shot)) < 0.1
    assert (
        miss(follow(replace(shot, plan=replace(shot.plan, set_by_hand=("hand.L", "forearm.L", "upper_arm.L"))))) > 0.2
    )
    assert follow(shot).creature is BIPED


@pytest.mark.parametrize(("creature", "group", "way"), [(BIPED, "arms", AHEAD), (QUADRUPED, "tail", LEFT)])
def test_a_loose_part_overshoots_swings_and_settles_and_a_tight_one_hardly(creature, group, way):
    loose, tight = (swing_after_a_stop(creature, group, tension, way) for tension in (0.3, 1))
    assert loose.max() > 0.04 and loose[loose.argmax() :].min() < -0.2 * loose.max()
    assert abs(loose[-len(loose) // 5 :]).max() < 0.2 * loose.max()
    assert tight.max() < loose.max() / 3


def test_gone_limp_it_keeps_its_momentum_and_gets_no_help():
    shot = held(BIPED, 2.5, lambda times: np.outer(times, 4 * AHEAD) + 0.1 * UP)
    shot.tension[12:] = 0
    take = follow(shot)
    before, after = np.diff(centres(take, np.array([10, 11, 12, 13]) / RATE), axis=0)[[0, 2], 0] * RATE
    assert before == pytest.approx(4, rel=0.02) and after == pytest.approx(before, rel=0.02)
    assert np.ptp(centres(take, [0.5, 2.5])[:, 0]) > 0.5 * BIPED.height and take.positions[-1, 0, 2] < 0.3
    assert not take.followed.assist[take.time > 13 / RATE].any()


def test_the_assist_that_it_reports_is_the_force_that_holds_it_up():
    shot = held(BIPED, 1, lambda times: 0 * times[:, None] + UP)
    take = follow(shot)
    assert take.followed.wrenches[len(take.time) // 2 :, 0, 0].mean(0) == pytest.approx(UP, abs=0.01)
    assert take.followed.figures["assist_mean"] >= 0.99
    shot.assist[:] = 0
    dropped = follow(shot)
    assert dropped.followed.figures["assist_peak"] == 0
    assert np.ptp(centres(dropped, [0, 0.4])[:, 2]) == pytest.approx(9.81 * 0.4**2 / 2, rel=0.01)


def test_feet_that_are_keyed_through_the_floor_stay_on_it():
    shot = held(BIPED, 1.5, lambda times: np.outer(np.sin(times * 2) ** 2, -0.15 * UP))
    take = follow(shot)
    assert ContactSpheres.of(BIPED).bottoms(BIPED, take.poses)[..., 2].min() > -0.005
    assert take.positions[:, 0, 2].min() < BIPED.pivots[0, 2] - 0.1


def test_protect_saves_the_head():
    falls = {
        protect: np.array([felled(BIPED, angle, 1.5, protect) for angle in (-1.4, -0.5, 0, 0.8)]) for protect in (0, 1)
    }
    assert falls[1][:, 0].all()
    # The first is nearly sideways. There a shoulder breaks the fall, with Protect or without.
    assert falls[1][1:, 1].mean() < falls[0][1:, 1].mean() / 2


def test_it_gives_to_a_light_hit_and_recovers_but_a_hard_one_fells_it():
    light, hard = (held(BIPED, 2.5, hits=(Hit(chest_of(BIPED), 6, (-speed, 0.0, 0.0)),)) for speed in (0.7, 4.0))
    away = departures(light, follow(light))
    assert away.max() > 0.04 and away[6 + round(1.5 * RATE) :].max() < 0.015
    take = follow(hard)
    assert take.positions[-1, BIPED.body_index["head"], 2] < 0.4 and "knocked off its keys" in " ".join(
        take.followed.lines()
    )


def test_after_a_fall_it_blends_back_and_goes_on_from_its_keys():
    shot = held(BIPED, 4, hits=(Hit(chest_of(BIPED), 2, (0.0, 4.0, 0.0)),))
    shot.blend[:] = np.interp(shot.times, [1.5, 2.5, 2.6, 3], [1, 0, 0, 1])[:, None]
    away = departures(shot, follow(shot))
    assert away[36] > 0.3 and away[60:].max() < 0.015
    assert abs(np.diff(away[36:])).max() < 0.1 * away[36]


def test_only_a_tail_can_be_simulated():
    shot, tail = held(QUADRUPED, 1, lambda times: np.outer(np.sin(times * 8), 0.1 * LEFT)), bodies_in(QUADRUPED, "tail")
    shot.blend[:, ~tail], shot.tension[:, tail] = 0, 0.3
    take = follow(shot)
    keyed = body_centres(QUADRUPED, shot.sketch.poses)
    gaps = np.linalg.norm(
        at(take, body_centres(QUADRUPED, take.poses), shot.times).reshape(keyed.shape) - keyed, axis=2
    )
    assert gaps[:, ~tail].max() < 0.003 and gaps[:, tail].max() > 0.03


def test_a_pinned_hand_stays_on_its_object_until_it_lets_go_and_its_pull_is_reported():
    hand = BIPED.body_index["hand.L"]
    shot = held(BIPED, 3.5, pins=(Pin("hand.L", hand, BIPED.bodies[hand].centre, False),))
    shot.pin_places[:], shot.tension[12:], shot.pin_strengths[66:] = BIPED.centres[hand] + (0.2, 0, 0.5), 0, 0
    take = follow(shot)
    gaps = np.linalg.norm(
        at(take, body_centres(BIPED, take.poses)[:, hand], shot.times) - shot.pin_places[:, 0], axis=1
    )
    assert gaps[:65].max() < 0.02 and gaps[-1] > 0.3
    assert take.followed.sizes[:, 1].max() > 0.3 and 'Pin on "hand.L"' in take.followed.lines()[2]


def test_a_moving_solid_carries_keys_that_stand_on_it():
    tilts = rotations.from_vector(np.outer((0, 0.1), AHEAD))
    slab = box((0, 0, 0), (3, 3, 0.2), times=[0, 2], positions=[[0, 0, -0.1], [1.5, 0, 0.4]], rotations=tilts)
    shot = held(BIPED, 2.5)
    take = follow(replace(shot, world=replace(shot.world, solids=(slab,))))
    assert take.positions[-1, 0] - BIPED.pivots[0] == pytest.approx((1.5, 0, 0.5), abs=0.05)


def test_a_wall_stops_keys_that_go_through_it_and_a_prop_is_knocked_away():
    shot = held(BIPED, 2, lambda times: np.outer(times, 1.5 * AHEAD) + 0.02 * UP)
    wall = box((1.5, 0, 1.5), (0.2, 3, 3))
    stopped = follow(replace(shot, world=replace(shot.world, solids=(wall,))))
    assert stopped.positions[..., 0].max() < 1.42
    prop = box((1, 0, 0.3), (0.3, 0.6, 0.6), mass=2)
    kicked = follow(replace(shot, world=replace(shot.world, solids=(prop,))))
    assert kicked.props[prop.name][0, 0] == pytest.approx(1) and kicked.props[prop.name][-1, 0] > 1.5


def test_solve_needs_no_assist_for_what_a_body_can_do():
    shot = waving(1.0)
    plain, solved = follow(shot), solve(shot)
    assert solved.followed.figures["assist_mean"] < 0.02 < plain.followed.figures["assist_mean"]
    assert departures(shot, solved).mean() < 0.03 and not solved.followed.account.impossible


def test_solve_names_a_jump_that_hangs_in_the_air_and_can_be_stopped():
    shot = held(BIPED, 2, lambda times: np.outer(np.interp(times, [0.3, 0.5, 1.6, 1.8], [0, 0.4, 0.4, 0]), UP))
    account = solve(shot, on_progress=lambda share, so_far: share > 0.1).followed.account
    assert len(account.impossible) == 1 and "jump at frame 10 hangs in the air" in account.impossible[0]
    assert "times the legs' strength" in account.impossible[0] and "only up to frame" in account.notes[-1]


def test_its_take_is_stored_whole(tmp_path):
    take = follow(waving(0.5))
    save_take(take, tmp_path / "take.npz")
    again = load_take(tmp_path / "take.npz")
    assert again.followed.account == take.followed.account and again.followed.figures == take.followed.figures
    with pytest.raises(ThewError, match="damaged"):
        save_take(replace(take, followed=replace(take.followed, sizes=take.followed.sizes[1:])), tmp_path / "bad.npz")


def test_groups_are_parts_legs_or_bones():
    assert bodies_in(BIPED, "Legs").sum() == 2 * bodies_in(BIPED, BIPED.legs[0].name).sum() > 0
    with pytest.raises(ThewError, match=r'"wing" is no simulated bone or group.*arm'):
        bodies_in(BIPED, "wing")
