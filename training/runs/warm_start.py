"""Chooses the earlier run of a rig that a new training starts from."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.schema import from_data
from ..evaluation.verdict import GOOD_SCORE
from ..tasks.fitting import creature_for
from ..tasks.task import Task
from .file_names import SETTINGS_NAME
from .header import read_header
from .policy import Policy, load_policy
from .run import Run, RunSettings

MOST_FOLDERS = 2000  # that are looked into, beside a new run
MOST_FALLS = 0.25  # of a run's test episodes, for it to have learned something worth keeping
SHARED_BONES = 0.7  # of either rig's
SAME_PLACE = 0.01  # of the rig's size, for most of its bones. Rigs from one template have the same names


@dataclass(frozen=True)
class WarmStart:
    folder: Path
    policy: Policy

    @property
    def sentence(self) -> str:
        return f"It starts from the earlier run {self.folder.name}, which learned {self.policy.task.name}."


def runs_beside(folder: Path) -> list[Path]:
    with suppress(OSError):
        others = islice(folder.absolute().parent.iterdir(), MOST_FOLDERS)
        return sorted(each for each in others if each.name != folder.name and _is_run(each))
    return []


def warm_start(creature: Creature, settings: RunSettings, folders: Iterable[Path]) -> WarmStart | None:
    """The same skill is best, then the one that shares most senses, then the newest.

    Whoever trains the same creature at the same task again wants another result, and gets none.
    """
    creature, ranked = creature_for(creature, settings.task)[0], []
    for run in map(Run, folders):
        with suppress(ThewError, OSError):  # a damaged run is no reason not to train
            earlier, trained = run.settings(), run.creature()
            if (trained, earlier.task) == (creature, settings.task):
                return None
            if trained and _is_same_rig(trained, creature) and _kind(earlier) == _kind(settings) and _has_learned(run):
                ranked.append((_likeness(earlier.task, settings.task), run.policy_path.stat().st_mtime, run.folder))
    for *_, folder in sorted(ranked, reverse=True):
        with suppress(ThewError):
            policy = load_policy(folder)
            if _driven(policy.creature) & _driven(creature) and _keeps_actions(policy, creature):
                return WarmStart(folder, policy)
    return None


def _is_run(folder: Path) -> bool:
    with suppress(OSError):  # someone else's, perhaps
        return (folder / SETTINGS_NAME).is_file()
    return False


def _is_same_rig(one: Creature, other: Creature) -> bool:
    if not (one.binding and other.binding):
        return one.name == other.name and one.body_index.keys() == other.body_index.keys()
    first, second = ({bone.name: bone.rest_head for bone in each.bones} for each in (one.binding, other.binding))
    shared = [name for name in first if name in second]
    if len(shared) <= SHARED_BONES * max(len(first), len(second)):
        return False
    before, after = (np.array([heads[name] for name in shared]) for heads in (first, second))
    return bool(np.median(np.linalg.norm(after - before, axis=1)) <= SAME_PLACE * np.ptp(before, axis=0).max())


def _kind(settings: RunSettings) -> tuple[str, bool, str]:
    """Evolution could take over PPO's perceptron, but would hardly move one so large."""
    return settings.task.control, settings.evolves, "graph" if settings.learner == "neat" else settings.network


def _has_learned(run: Run) -> bool:
    try:
        tests = from_data(tuple[tuple[int, float, float], ...], read_header(run.checkpoint_path)["history"]["tests"])
    except (KeyError, TypeError):
        return False
    return any(score >= GOOD_SCORE and fall_rate <= MOST_FALLS for _, score, fall_rate in tests)


def _likeness(earlier: Task, task: Task) -> tuple[bool, bool, float, bool]:
    same_skill = (earlier.name, earlier.clip, earlier.clips) == (task.name, task.clip, task.clips)
    shared = len({*earlier.senses} & {*task.senses}) / max(len({*earlier.senses, *task.senses}), 1)
    return earlier == task, same_skill, shared, earlier.orders == task.orders


def _driven(creature: Creature) -> set[str]:
    return {body.name for body in creature.bodies if body.joint and body.joint.kind == "driven"}


def _keeps_actions(policy: Policy, creature: Creature) -> bool:
    """A policy that excites each muscle itself is lost on other muscles."""
    known = {muscle.name for muscle in policy.creature.muscles}
    return policy.task.control != "excitation" or any(muscle.name in known for muscle in creature.muscles)
