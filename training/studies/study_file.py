"""A study file: TOML that lists creatures, settings and seeds. See docs/comparing.md."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ...solver.body.creature import Creature
from ...solver.body.creature_file import load_creature
from ...solver.errors import ThewError, unknown
from ...solver.files.limits import require_at_most
from ...solver.files.schema import from_data, to_data
from ...solver.files.toml_file import read_toml
from ..evaluation.held_out import HeldOut
from ..runs.run import RunSettings
from ..tasks.catalogue import learnable, patterned
from ..tasks.fitting import require_able
from ..tasks.task import Task
from ..tasks.task_file import amended, find_task
from .fixed_joints import with_fixed_joints
from .job import Job

MOST_RUNS = 10_000
_SECTIONS = ("seeds", "creatures", "train", "settings", "test")
_RUN_KEYS = tuple(each.name for each in fields(RunSettings) if each.name not in ("task", "seed"))
_TASK_KEYS = tuple(each.name for each in fields(Task) if each.name not in ("name", "samples"))
_TRAINING_KEYS = ("task", "samples", *_RUN_KEYS, *_TASK_KEYS)


@dataclass(frozen=True)
class _CreatureEntry:
    file: str | None = None
    sample: str | None = None
    fixed_joints: tuple[str, ...] = ()


def load_study(path: Path, sample_creature: Callable[[str], Creature]) -> list[Job]:
    """Every run, seed by seed, so that a study that is cut short has treated its groups alike."""
    data = read_toml(path)
    with _blaming(str(path)):
        _require_table(data, _SECTIONS)
        with _blaming("seeds"):
            seeds = _seeds(_as_count(data.get("seeds")))
        with _blaming("test"):
            test = from_data(HeldOut, data.get("test", {}))
            test.check()
        with _blaming("train"):
            _require_table(shared := data.get("train", {}), _TRAINING_KEYS)
        entries, variants = _named(data, "creatures"), _named(data, "settings")
        if not entries:
            raise ThewError('it names no creature; add a table such as [creatures.fox] with file = "fox.json"')
        require_at_most(MOST_RUNS, len(entries) * max(len(variants), 1) * len(seeds), "runs")
        trainings = {
            name: _named_training(name, shared, changes, path.parent)
            for name, changes in (variants or {"default": {}}).items()
        }
        with _blaming("test"):
            for settings, _ in trainings.values():
                test.applied_to(settings.task)
        groups = []
        for name, entry in entries.items():
            with _blaming(f"creatures.{name}"):
                creature = _creature(from_data(_CreatureEntry, entry), path.parent, sample_creature)
                own, legs = trainings, len(creature.legs)
                if any(learnable(each.task, each.evolves, legs) != each.task for each, _ in own.values()):
                    # All step by the pattern, or their scores would measure different things.
                    own = {label: (replace(s, task=patterned(s.task)), count) for label, (s, count) in own.items()}
                for settings, _ in own.values():
                    require_able(creature, settings.task)  # now, and not hours into the study
            groups += [Job(f"{name}/{label}", creature, *each, test) for label, each in own.items()]
    return [replace(job, settings=replace(job.settings, seed=seed)) for seed in seeds for job in groups]


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ThewError as error:
        raise ThewError(f"{place}: {error}") from None


def _require_table(data: Any, known: tuple[str, ...] | None = None) -> None:
    if not isinstance(data, dict):
        raise ThewError("expected a table, with its name in [square brackets]")
    for key in data:
        if known and key not in known:
            raise unknown("key", key, known)


def _named(data: dict[str, Any], section: str) -> dict[str, Any]:
    with _blaming(section):
        _require_table(table := data.get(section, {}))
        for name, entry in table.items():
            if not isinstance(entry, dict):
                raise ThewError(f'"{name}" must be inside a named table, such as [{section}.first]')
            if not re.fullmatch(r"\w([\w .+-]{0,58}\w)?", name):
                raise ThewError(f'"{name}" cannot name a folder; use up to 60 letters, digits and hyphens')
            if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE) and sys.platform == "win32":
                raise ThewError(f'"{name}" cannot name a folder, because Windows keeps it for a device')
            if sum(name.casefold() == other.casefold() for other in table) > 1 and sys.platform != "linux":
                raise ThewError(f'"{name}" differs from another name only in capitals, so both would have one folder')
    return dict(table)


def _as_count(value: Any, key: str = "") -> Any:
    return from_data(int, value, key) if isinstance(value, str) and re.search(r"\d", value) else value


def _is_whole(value: Any, least: float, most: float) -> bool:
    return type(value) in (int, float) and least <= value <= most and value == int(value)


def _seeds(given: Any) -> list[int]:
    if _is_whole(given, 1, MOST_RUNS):
        return list(range(int(given)))
    if not (isinstance(given, list) and given and all(_is_whole(each, 0, 2**31) for each in given)):
        raise ThewError("give how many, as in seeds = 10, or list them, as in seeds = [3, 4, 5], above the first table")
    if len(set(given)) < len(given):
        raise ThewError("one is listed twice")
    return [int(each) for each in given]


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _named_training(
    name: str, shared: dict[str, Any], changes: dict[str, Any], folder: Path
) -> tuple[RunSettings, int]:
    """A fault is placed in [train] if that table has it on its own."""
    try:
        _require_table(changes, _TRAINING_KEYS)
        return _training(_merged(shared, changes), folder)
    except ThewError as error:
        place = f"settings.{name}"
        try:
            _training(shared, folder)
        except ThewError as own:
            place = "train" if str(own) == str(error) else place
        raise ThewError(f"{place}: {error}") from None


def _training(table: dict[str, Any], folder: Path) -> tuple[RunSettings, int]:
    name = table.get("task")
    if not isinstance(name, str):
        raise ThewError('name a task or a task file, as in task = "walk"')
    task = find_task(str(_beside(folder, name)) if name.casefold().endswith(".toml") else name.strip())
    task = amended(task, {key: table[key] for key in _TASK_KEYS if key in table})
    changes = {key: table[key] for key in _RUN_KEYS if key in table}
    changes |= {key: value.strip().casefold() for key, value in changes.items() if isinstance(value, str)}
    samples = _as_count(table.get("samples", 0), "samples")
    if not _is_whole(samples, 1, 1e12):
        raise ThewError("samples must be a whole number from 1 to 1e12, as in samples = 3M")
    settings = from_data(RunSettings, _merged(to_data(RunSettings(task)), changes))
    settings.check()
    return settings, int(samples)


def _creature(entry: _CreatureEntry, folder: Path, sample_creature: Callable[[str], Creature]) -> Creature:
    if entry.file and not entry.sample:
        creature = load_creature(_beside(folder, entry.file))
    elif entry.sample and not entry.file:
        creature = sample_creature(entry.sample.strip().casefold())
    else:
        raise ThewError('give either file = "NAME.json" or sample = "NAME"')
    return with_fixed_joints(creature, entry.fixed_joints)


def _beside(folder: Path, name: str) -> Path:
    """Backslashes are taken as slashes, so that a study written on Windows runs anywhere."""
    return folder / os.path.expanduser(name.replace("\\", "/"))
