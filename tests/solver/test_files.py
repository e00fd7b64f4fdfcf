import json
from dataclasses import replace

import numpy as np
import pytest

from support.solver_creatures import random_creature
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError, load_creature, save_creature
from thew.solver.body.creature_file import creature_to_text
from thew.solver.files.atomic import replacing
from thew.solver.take import Take, load_take, save_take


@pytest.fixture
def data():
    return json.loads(creature_to_text(sample_creature("biped")))


def loaded(tmp_path, data, encoding="utf-8"):
    path = tmp_path / "creature.json"
    path.write_text(data if isinstance(data, str) else json.dumps(data), encoding)
    return load_creature(path)


def test_a_creature_comes_back_exactly(creature, tmp_path):
    save_creature(creature, tmp_path / "c.json")
    assert load_creature(tmp_path / "c.json") == creature


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_encodings_key_case_and_order(tmp_path, data, encoding):
    data["BODIES"] = data.pop("bodies")[::-1]
    found = loaded(tmp_path, data, encoding)
    assert set(found.bodies) == set(sample_creature("biped").bodies)
    assert all(parent < index for index, parent in enumerate(found.parents))


def three_axes(data):
    return next(body["joint"]["axes"] for body in data["bodies"][1:] if len(body["joint"]["axes"]) == 3)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d: d.update(version=99), "newer Thew"),
        (lambda d: d.pop("format"), "not a thew-creature file"),
        (lambda d: d["bodies"][1].update(mas=d["bodies"][1].pop("mass")), 'unknown key "mas"; did you mean "mass"'),
        (lambda d: d["bodies"][1].update(mass="heavy"), "mass: expected a finite number"),
        (lambda d: d["bodies"][1].update(mass=float("nan")), "expected a finite number"),
        (lambda d: d["bodies"][1].update(mass=0), "mass must be above zero"),
        (lambda d: d["bodies"][1].update(inertia=[1, 1, 3, 0, 0, 0]), "no real object"),
        (lambda d: d["bodies"][1].update(parent=d["bodies"][2]["name"]), "form a loop"),
        (lambda d: d["bodies"][1].update(parent="nobody"), 'unknown parent "nobody"'),
        (lambda d: d["bodies"][1].pop("joint"), 'needs a "joint"'),
        (lambda d: d["bodies"].append(d["bodies"][1]), "used 2 times"),
        (lambda d: three_axes(d)[1].update(range=[-1.5, 1]), "within 80 degrees"),
        (lambda d: three_axes(d)[0].update(range=[-90, 90]), "radians"),
        (lambda d: three_axes(d)[0].update(range=[0.2, 1]), "the stance"),
        (lambda d: three_axes(d)[0].update(direction=three_axes(d)[1]["direction"]), "right angles"),
        (lambda d: d["muscles"][0]["path"][0].update(body="nothing"), 'unknown body "nothing"'),
        (lambda d: d["muscles"][0].update(path=d["muscles"][0]["path"][:1]), "2 to 64 points"),
        (lambda d: d["legs"][0].update(foot=[]), "one foot body"),
    ],
)
def test_each_fault_is_named(tmp_path, data, spoil, words):
    spoil(data)
    with pytest.raises(ThewError, match=f"creature.json: .*{words}"):
        loaded(tmp_path, data)


@pytest.mark.parametrize("text", ["", "{", "[]", "[" * 100_000, '{"a": 1, "a": 2}'])
def test_text_that_is_no_creature(tmp_path, text):
    with pytest.raises(ThewError, match=r"creature\.json"):
        loaded(tmp_path, text)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(ThewError, match="No space"), replacing(path) as partial:
        partial.write_text("half of the n")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_a_take_comes_back_and_a_damaged_one_is_refused(tmp_path):
    creature, path = random_creature(0), tmp_path / "take.npz"
    bodies, rng = len(creature.bodies), np.random.default_rng(0)
    rotations, activations = np.tile([1.0, 0, 0, 0], (3, bodies, 1)), rng.random((3, len(creature.muscles)))
    take = Take(
        creature, np.arange(3.0), rng.random((3, bodies, 3)), rotations, activations, np.zeros((3, bodies)), "walk"
    )
    save_take(take, path)
    found = load_take(path)
    assert (found.creature, found.task) == (creature, "walk")
    np.testing.assert_array_equal(found.positions, take.positions)
    with pytest.raises(ThewError, match="shape"):
        save_take(replace(take, positions=take.positions[:, 1:]), path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ThewError, match="damaged"):
        load_take(path)
