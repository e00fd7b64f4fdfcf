"""What a study file means, and what is said of a wrong one."""

from pathlib import Path

import pytest

import thew
from support.made_policies import released
from thew.solver import ThewError, save_creature
from thew.training.evaluation.held_out import HeldOut
from thew.training.studies.study_file import load_study
from thew.training.tasks.catalogue import TASKS

STUDY = """seeds = [3, 5]

[creatures.dog]
file = "bodies/dog.json"

[creatures.stiff]
sample = "quadruped"
fixed_joints = ["shin.L", "shin.R"]

[train]
task = "walk"
samples = 2e5
costs = { slip = 5 }
ppo = { epochs = 3 }

[settings.plain]

[settings.small]
ppo.hidden = [32]
costs.effort = 2
style.crouch = 0.5

[test]
episodes = 10
"""


@pytest.fixture
def read(tmp_path):
    save_creature(released("quadruped").creature, tmp_path / "bodies" / "dog.json")

    def read(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "study.toml", lambda name: released(name).creature)

    return read


def test_it_is_creatures_by_settings_by_seeds(read):
    jobs = read(STUDY)
    groups = ["dog/plain", "dog/small", "stiff/plain", "stiff/small"]
    assert [job.name for job in jobs] == [f"{group}/seed-{seed}" for seed in (3, 5) for group in groups]
    assert {(job.samples, job.test) for job in jobs} == {(200_000, HeldOut(episodes=10))}
    plain, small = (job.settings for job in jobs[:2])
    assert plain.task.costs == TASKS["walk"].costs | {"slip": 5}
    assert small.task.costs == TASKS["walk"].costs | {"slip": 5, "effort": 2}
    assert (small.ppo.hidden, small.ppo.epochs, small.task.style.crouch) == ((32,), 3, 0.5)


def test_a_fixed_joint_loses_its_axes_and_muscles_but_not_its_mass(read):
    whole, stiff = (job.creature for job in read(STUDY)[1:3])
    assert (len(whole.axes) - len(stiff.axes), len(whole.muscles) - len(stiff.muscles)) == (2, 4)
    assert stiff.mass == whole.mass


def test_as_windows_and_people_write_it(read):
    typed = STUDY.replace("\n", "\r\n").replace('"bodies/dog.json"', r"'bodies\dog.json'")
    typed = typed.replace("[train]", "[Train]").replace('"walk"', '"Walk"').replace("2e5", "200_000")
    assert read(typed, "utf-16") == read(STUDY)


def test_the_worked_example_loads():
    jobs = load_study(Path(thew.__file__).parent / "examples" / "knees.toml", lambda name: released(name).creature)
    assert len(jobs) == 20
    assert jobs[0].test.slopes == (0.05, 0.08)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[creatures.dog]", "[creature.dog]", 'unknown key "creature"; did you mean "creatures"'),
        ("samples", "sampels", 'train: unknown key "sampels"; did you mean "samples"'),
        ("ppo.hidden", "ppo.hiden", 'settings.small: .*did you mean "hidden"'),
        ("costs.effort", "costs.efort", 'settings.small: unknown cost "efort"; did you mean "effort"'),
        ("episodes", "episode", 'test: .*did you mean "episodes"'),
        ("episodes = 10", "slopes = [5, 8]", "test: slopes .* 0.05 is 5%"),
        ('"shin.L"', '"shin.l2"', 'creatures.stiff: unknown body "shin.l2"; did you mean "shin.L"'),
        ("dog.json", "cat.json", "creatures.dog: .*cat.json does not exist"),
        ("creatures.dog", 'creatures."../dog"', "cannot name a folder"),
        ("[creatures.dog]", "[creatures]", '"file" must be inside a named table'),
        ("[3, 5]", "[3, 3]", "seeds: one is listed twice"),
        ("[3, 5]", "0", "seeds: give how many"),
        ("[3, 5]", "9000", "36,000 runs are more than the limit"),
        ("2e5", '"lots"', "train: samples must be a whole number"),
        ("epochs = 3", "epochs = 0", "train: epochs must be"),
        ('task = "walk"', 'task = "walk"\nlearner = "pop"', 'did you mean "ppo"'),
    ],
)
def test_mistakes_are_placed_and_named(read, old, new, message):
    with pytest.raises(ThewError, match=f"study.toml: .*{message}"):
        read(STUDY.replace(old, new))
