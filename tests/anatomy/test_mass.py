"""Mass and inertia against the textbook, and skins that enclose nothing."""

from dataclasses import replace

import numpy as np
import pytest

from support.anatomy_rigs import BOX_CORNERS, BOX_TRIANGLES, body, box, joined, rig_of, rigid_skin, sphere
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.plan import BonePlan, MassPlan, Plan
from thew.solver.mechanics.posing import inertia_matrix

BONES = rig_of({"base": (None, (0, 0, 0), (0, 0, 1), 0), "part": ("base", (0, 0, 1), (0, 0, 2), 0)})
BASE = box(0, (0, 0, 0.5), (0.4, 0.4, 1), "base")


def build(*skins, bones=None, **settings):
    plan = Plan(bones=bones or {"base": BonePlan()}, facing=(1, 0, 0), **settings)
    return build_creature(replace(BONES, skins=skins), plan)


def with_part(part, **settings):
    return build(BASE, part, bones={"base": BonePlan(), "part": BonePlan(joint="passive", **settings)})


def box_inertia(mass, sides):
    squares = np.square(sides)
    return mass / 12 * (squares.sum() - squares)


def assert_solid(found, mass, centre_height, moments):
    assert found.mass == pytest.approx(mass, rel=0.02)
    assert found.centre[2] == pytest.approx(centre_height, rel=0.01)
    assert found.inertia[:3] == pytest.approx(moments, rel=0.02)
    assert np.abs(found.inertia[3:]).max() < 0.02 * min(moments)


@pytest.mark.parametrize("sides", [(1, 1, 1), (0.3, 0.5, 1.7), (2, 0.05, 0.4), (0.01, 0.02, 0.03)])
def test_a_box(sides):
    mass = 1000 * np.prod(sides)
    assert_solid(build(box(0, (0, 0, 0), sides)).bodies[0], mass, sides[2] / 2, box_inertia(mass, sides))


def test_a_sphere():
    mass = 1000 * 4 / 3 * np.pi * 0.4**3
    assert_solid(build(sphere(0, (0, 0, 0), 0.4)).bodies[0], mass, 0.4, [0.4 * mass * 0.4**2] * 3)


@pytest.mark.parametrize("one_mesh", [True, False])
def test_overlapping_boxes_count_once(one_mesh):
    boxes = box(0, (0, 0, 0.5), (0.4, 0.6, 1), "low"), box(1, (0, 0, 1), (0.4, 0.6, 1), "high")
    creature = build(joined(boxes)) if one_mesh else build(*boxes)
    assert_solid(creature.bodies[0], 360, 0.75, box_inertia(360, (0.4, 0.6, 1.5)))


def test_two_merged_boxes_follow_the_parallel_axis_theorem():
    masses, heights, sides = np.array([160, 32]), np.array([0.5, 1.1]), [(0.4, 0.4, 1), (0.8, 0.2, 0.2)]
    centre = masses @ heights / 192
    moments = sum(map(box_inertia, masses, sides)) + masses @ (heights - centre) ** 2 * np.array([1, 1, 0])
    assert_solid(build(BASE, box(1, (0, 0, 1.1), sides[1])).bodies[0], 192, centre, moments)


PART = BOX_CORNERS * [0.2, 0.2, 0.5] + [0, 0, 1.5]
GAP = np.array([0, 0, 0.01])  # makes it a shell of its own
FAULTY = {
    "flat": (rigid_skin("part", 1, PART[:4], BOX_TRIANGLES[:2]), None),
    "open": (rigid_skin("part", 1, PART, BOX_TRIANGLES[:10]), 160),
    "inside out": (rigid_skin("part", 1, PART + GAP, BOX_TRIANGLES[:, ::-1]), 160),
    "no weights": (replace(rigid_skin("part", 1, PART), weights=np.zeros((8, 1))), 160),
    "No skin": (box(0, (0, 0, 0.5), (0.1, 0.1, 0.1)), None),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_faulty_part_has_inertia_and_a_note_that_names_its_bone(fault):
    skin, mass = FAULTY[fault]
    creature = with_part(skin)
    assert np.linalg.eigvalsh(inertia_matrix(body(creature, "part"))).min() > 0
    assert any(fault in note and '"part"' in note for note in creature.notes), creature.notes
    assert mass is None or creature.mass == pytest.approx(160 + mass, rel=0.03)


def test_a_sound_skin_has_no_notes():
    assert with_part(rigid_skin("part", 1, PART + GAP)).notes == ()


def test_faces_turned_at_random_do_not_matter():
    ball = sphere(0, (0, 0, 0), 0.4, rings=16)
    turned = np.random.default_rng(0).random(len(ball.triangles)) < 0.5
    mixed = replace(ball, triangles=np.where(turned[:, None], ball.triangles[:, ::-1], ball.triangles))
    assert build(mixed).mass == pytest.approx(build(ball).mass, rel=0.02)


def test_a_creature_that_is_only_a_sheet():
    creature = build(rigid_skin("sheet", 0, PART[:4], BOX_TRIANGLES[:2]))
    assert creature.mass > 0
    assert any("flat" in note for note in creature.notes)


def test_density_set_mass_taper_and_offset():
    part = rigid_skin("part", 1, PART)
    plain = body(with_part(part), "part")
    assert body(with_part(part, density=500), "part").mass == pytest.approx(plain.mass / 2, rel=1e-4)
    weighed = body(with_part(part, mass=8.0), "part")
    assert (weighed.mass, weighed.inertia[0]) == pytest.approx((8, plain.inertia[0] * 8 / plain.mass), rel=1e-3)
    wedge = body(with_part(part, taper=(1, 0)), "part")
    assert (wedge.mass, wedge.centre[2]) == pytest.approx((plain.mass / 2, 1 + 1 / 3), rel=0.02)
    assert body(with_part(part, centre_offset=(0, 0.25, 0)), "part").centre[2] == pytest.approx(plain.centre[2] + 0.25)


def test_total_mass_and_real_height():
    assert build(BASE, total_mass=12.0).mass == pytest.approx(12)
    assert build(BASE, height=0.5).mass == pytest.approx(160 / 8, rel=0.02)


def test_springs_can_stay_sized_for_an_earlier_mass():
    part = rigid_skin("part", 1, PART)
    before, after = body(with_part(part), "part"), body(with_part(part, density=2000, sized_for=MassPlan()), "part")
    assert after.mass == pytest.approx(2 * before.mass, rel=1e-4)
    assert after.joint == before.joint != body(with_part(part, density=2000), "part").joint
