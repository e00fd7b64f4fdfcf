from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from support.stepper import SPEED, STRIDE_SECONDS, stepping
from thew.solver import ThewError
from thew.solver.body.creature import Clip
from thew.solver.ground import HeightField, Plane
from thew.solver.mechanics.posing import rotation_about
from thew.solver.world import World
from thew.training.pictures import write_filmstrip, write_gif, write_report
from thew.training.pictures.camera import Camera
from thew.training.pictures.drawing import draw_frame
from thew.training.pictures.filmstrip import Filmstrip
from thew.training.pictures.floor import SKY
from thew.training.pictures.gif import FRAME_RATE
from thew.training.pictures.motion import TakeView


def pixels(image):
    return np.asarray(image.convert("RGB")).astype(int)


def red(image):
    colours = pixels(image)
    return np.count_nonzero((colours[..., 0] > 200) & (colours[..., 1:].max(-1) < 80))


def test_slip_is_measured_for_each_foot():
    left, right = TakeView(stepping(left_slip=0.3)).footfalls
    assert (left.name, right.name) == ("left", "right")
    assert left.down.mean() == pytest.approx(0.5, abs=0.02)
    assert np.median(left.slip[left.down]) == pytest.approx(0.3)
    assert np.median(right.slip[right.down]) == pytest.approx(0.0, abs=1e-9)


def test_rolling_is_not_slip():
    take = stepping()
    take.positions[:, 1] = np.outer(SPEED * take.time, (1, 0, 0)) + take.creature.bodies[1].pivot
    half_turn = SPEED * take.time / take.creature.bodies[1].colliders[0].radius / 2
    take.rotations[:, 1, 0], take.rotations[:, 1, 2] = np.cos(half_turn), np.sin(half_turn)
    assert TakeView(take).footfalls[0].slip.max() < 0.01 * SPEED


def test_the_filmstrip_shows_one_stride_or_the_leap_or_the_fall():
    take = stepping()
    shown = take.time[Filmstrip(take).frames]
    assert np.diff(shown) == pytest.approx(STRIDE_SECONDS / len(shown), abs=0.011)

    take.contacts[250:, 0] = 100
    assert Filmstrip(take).subject == "the fall"

    take.positions[:, :, 2] += np.maximum(0.5 - 5 * (take.time[:, None] - 1) ** 2, 0)
    assert take.time[Filmstrip(take).frames].mean() == pytest.approx(1, abs=0.1)


def on_ground(take, ground):
    return replace(take, replay={"substeps": np.full(len(take.time) - 1, 2), **World(ground).arrays()})


def test_on_a_wall_slip_and_height_are_measured_along_it_and_it_is_drawn():
    take, tilt = stepping(left_slip=0.3), np.radians(80)
    take.positions[:] = take.positions @ rotation_about((0, 1, 0), -tilt).T
    take.rotations[:] = np.cos(tilt / 2), 0, -np.sin(tilt / 2), 0
    strip = Filmstrip(on_ground(take, Plane((np.tan(tilt), 0.0))))
    left, right = strip.motion.footfalls
    assert [np.median(foot.slip[foot.down]) for foot in (left, right)] == pytest.approx([0.3, 0], abs=1e-6)
    assert strip.motion.clearances == pytest.approx(TakeView(stepping()).centres[:, 2])
    assert strip.subject.startswith("one stride")
    beside = pixels(draw_frame(strip.motion, 0, Camera(np.zeros(3), -np.pi / 2, 0.0, scale=20, size=(100, 100))))
    assert tuple(beside[90, 10]) == SKY != tuple(beside[10, 90])


def test_a_height_field_is_drawn_at_its_height():
    motion = TakeView(on_ground(stepping(), HeightField(np.array([[-1.0, -1], [1, 1]]), 8, (-4, -4))))
    sky = (pixels(draw_frame(motion, 0, Camera(np.zeros(3), -np.pi / 2, 0.0, 20, (100, 100)))) == SKY).all(-1)
    assert sky[:, [10, 90]].sum(0) == pytest.approx([60, 40], abs=2)


def test_the_ghost_repeats_the_clip_beside_the_creature():
    take = stepping()
    clip = Clip("Bob", 1.0, True, ((0, 0, 0.8), (0, 0, 1.0), (1, 0, 0.8)), ((1, 0, 0, 0),) * 3, ((0, 0),) * 3, ())
    motion = TakeView(replace(take, creature=replace(take.creature, clips=(clip,)), clip="Bob"))
    x, y, z = motion.ghost(motion.frame_at(2.25))[0, 0]
    assert (x, z) == pytest.approx((2.25 * SPEED, 0.9)) and y > 0.6
    assert TakeView(take).ghost(0) is None


def test_a_sphere_is_drawn_where_and_as_large_as_it_is():
    take = stepping()
    bare = replace(take, creature=replace(take.creature, muscles=()))
    camera = Camera(np.array([0.1, 0, 0.8]), -np.pi / 2, 0.0, scale=100, size=(100, 60))
    rows, columns = np.nonzero(pixels(draw_frame(TakeView(bare), 0, camera))[..., 2] < 228)
    assert len(rows) == pytest.approx(np.pi * 20**2, rel=0.06)
    assert (columns.mean(), rows.mean()) == pytest.approx((40, 30), abs=1)


def test_the_gif_keeps_time_and_shows_active_muscles_in_red(tmp_path):
    write_gif(stepping(0.5, activation=0.0), tmp_path / "slack.gif")
    write_gif(stepping(0.5, activation=1.0), tmp_path / "taut.gif")
    with Image.open(tmp_path / "slack.gif") as slack, Image.open(tmp_path / "taut.gif") as taut:
        assert (taut.n_frames, taut.info["duration"]) == (FRAME_RATE // 2, 1000 / FRAME_RATE)
        assert red(slack) == 0
        assert red(taut) > 200


def test_the_filmstrip_marks_skating(tmp_path):
    write_filmstrip(stepping(), tmp_path / "grips.png")
    write_filmstrip(stepping(left_slip=0.5), tmp_path / "skates.png")
    with Image.open(tmp_path / "grips.png") as grips, Image.open(tmp_path / "skates.png") as skates:
        assert red(skates) > 3 * red(grips) + 1000


def test_a_report_can_be_drawn_from_next_to_nothing(tmp_path):
    take = stepping(0.02)
    blob = replace(take.creature, legs=(), muscles=())
    gaps = [{"samples": 10, "score": float("nan"), "term/speed": 0.2}, {"samples": 20, "fall_rate": None}]
    write_report(tmp_path / "empty.png", "costs $_ and $", [], None, {})
    write_report(tmp_path / "short.png", "run", gaps, replace(take, creature=blob), {"fell": 0})
    with Image.open(tmp_path / "empty.png") as empty, Image.open(tmp_path / "short.png") as short:
        assert short.height > 2 * empty.height


def test_a_picture_that_cannot_be_written_says_why(tmp_path):
    with pytest.raises(ThewError, match="it is a folder"):
        write_gif(stepping(0.02), tmp_path)
