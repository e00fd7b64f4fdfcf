"""Tasks by name, and task files: TOML that names a task and changes what it likes. See docs/tasks.md."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ...solver.errors import ThewError, unknown
from ...solver.files.schema import from_data, to_data
from ...solver.files.toml_file import read_toml
from ..planners.strokes.stroke import SWIMS
from .catalogue import STARTS, TASKS, ground_of, grounds_asked, orders_of, patterned, settings_of, starts_of
from .skills.repertoire import MOVES
from .task import Task
from .terms import OrderTerm

_RANGES: dict[str, tuple[float, float]] = {
    "samples": (1, 1e12),
    "creatures": (16, 65536),
    "pace": (0.1, 4),
    "air": (0, 1000),
    "gravity": (0.1, 1),
    "speed_spread": (0, 1),
    "sideways": (0, 1),
    "turning": (0, 0.5),
    "halting": (0, 1),
    "order_steps": (10, 1e6),
    "episode_steps": (10, 1e6),
    "shove": (0, 2),
    "crouched_start": (0, 1),
    "variation": (0, 3),
    "foresight": (0.25, 8),
    "exploration": (0.1, 3),
    "wall": (0, 85),
    "fall_cost": (0, 10),
    "strictness": (0, 1),
    "acting": (0, 1),
}
_SPANS: dict[str, tuple[float, float]] = {"slopes": (0, 1), "heights": (0.05, 3), "distances": (0, 5)}
_STYLE_RANGES: dict[str, tuple[float, float]] = {
    "energy": (0.25, 4),
    "smoothness": (0.25, 4),
    "stride": (0.5, 1.5),
    "crouch": (0, 1),
    "closeness": (0, 1),
    "liveliness": (0, 3),
}
_AS_TYPED = ("name", "clip", "clips", "style_from")  # the user's own names; any other word may be in any letter case


def find_task(name_or_file: str, catalogue: Mapping[str, Task] = TASKS) -> Task:
    if name_or_file.casefold() in catalogue:
        return catalogue[name_or_file.casefold()]
    if Path(name_or_file).suffix.casefold() != ".toml":
        raise unknown("task", name_or_file, TASKS)
    changes = read_toml(name_or_file)
    try:
        return amended(catalogue[_base(changes)], {key: value for key, value in changes.items() if key != "task"})
    except ThewError as error:
        raise ThewError(f"{name_or_file}: {error}") from None


def checked(task: Task) -> Task:
    """The task, if its names and numbers make sense."""
    from .kernels.costs import COSTS
    from .kernels.endings import ENDINGS
    from .kernels.senses import SENSES

    _require_known("cost", task.costs, COSTS)
    _require_known("sense", task.senses, SENSES)
    _require_known("ending", task.endings, ENDINGS)
    if not task.senses or not task.gaits:
        raise ThewError("a task needs at least one sense and one gait")
    if not task.name.isprintable() or not 0 < len(task.name) <= 200:
        raise ThewError("a task's name is one line of 1 to 200 characters")
    lists = {"sense": task.senses, "ending": task.endings, "gait": task.gaits, "clip": task.clips, "move": task.moves}
    for what, names in lists.items():
        for name, count in Counter(names).items():
            if count > 1:
                raise ThewError(f'the {what} "{name}" is listed {count} times')
    numbers = [(name, getattr(task, name), bounds) for name, bounds in _RANGES.items()]
    numbers += [(name, getattr(task.style, name), bounds) for name, bounds in _STYLE_RANGES.items()]
    for name, (least, most) in _SPANS.items():
        first, last = getattr(task, name)
        numbers += [(f"the first of {name}", first, (least, most)), (f"the second of {name}", last, (first, most))]
    numbers += [(f"the share of {name}", share, (0, 1000)) for name, share in task.starts.items()]
    numbers += [(f"the weight of {name}", weight, (0, 1000)) for name, weight in task.costs.items()]
    for name, value, (least, most) in numbers:
        if not least <= value <= most:
            raise ThewError(f"{name} must be from {least:g} to {most:g}, not {value:g}")
    _require_fitting_terms(task)
    return task


def _require_fitting_terms(task: Task) -> None:
    orders, ground, starts = orders_of(task), ground_of(task), starts_of(task)
    if len(grounds_asked(task)) > 1:
        raise ThewError("a task can have only one of terrain, slopes and a wall, or else another ground")
    if ground.uneven and not orders.steps_anywhere:
        raise ThewError(f"{task.name} cannot be learned on terrain or a wall")
    if not starts:
        raise ThewError("a task needs at least one start with a share above zero")
    for name in starts:
        if STARTS[name].needs_motions and orders.motions is OrderTerm.motions:
            raise ThewError(f'the start "{name}" is for a task that follows clips or leaps, and {task.name} does not')
    if task.style_from and "style_from" not in settings_of(task):
        raise ThewError(
            f"{task.name} has no planned gait to take from a clip; walk, run, steer, swim, slither and fly have"
        )
    if task.moves and "moves" not in settings_of(task):
        raise ThewError(f"{task.name} learns one thing; only a repertoire has moves")
    if strange := {*task.moves} - MOVES.keys():
        raise unknown("move", min(strange), MOVES)
    if task.acting and not task.strides:
        raise ThewError(f"acting needs planned strides, and {task.name} has none")
    if task.stroke and task.stroke not in SWIMS:
        raise unknown("stroke", task.stroke, SWIMS)
    for name, skill in (("stroke", "swim"), ("air", "fly"), ("gravity", "fly")):
        if getattr(task, name) != getattr(Task, name) and name not in settings_of(task):
            raise ThewError(f"{name} is a setting of {skill}, and not of {task.name}")
    of_strokes = {"stroking", "course", "stalled"} & {*task.senses, *task.costs, *task.endings}
    if of_strokes and orders.planner != "stroke":
        raise ThewError(f'"{min(of_strokes)}" is for a task that swims, slithers or flies, and {task.name} does not')
    of_walls = {"holds", "hold_places", "holding", "ledge"} & {*task.senses, *task.costs, task.ground}
    if of_walls and orders.planner != "clamber":
        raise ThewError(f'"{min(of_walls)}" is for the climb of a repertoire, and not for {task.name}')
    if orders.planner == "clamber" and task.ground != "ledge":
        raise ThewError('the orders "clamber" need the ground "ledge"')
    if task.clip and task.clips:
        raise ThewError("a task has `clip` or `clips`, not both")


def _require_known(what: str, names: Iterable[str], functions: Iterable[Any]) -> None:
    known = [function.__name__ for function in functions]
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


def amended(task: Task, changes: dict[str, Any]) -> Task:
    """With the keys of a task file. A table changes only the entries that it names."""
    # Strides are planned for travel over level ground, and their costs mean nothing elsewhere.
    other_orders = _lower_case(changes.get("orders", task.orders)) != task.orders
    if changes.get("strides") is False or other_orders or changes.get("wall") or changes.get("ground") == "wall":
        task = patterned(task)
    data = to_data(task)
    for key, typed in changes.items():
        value = typed if key in _AS_TYPED else _lower_case(typed)
        data[key] = data[key] | value if isinstance(value, dict) and isinstance(data.get(key), dict) else value
    return checked(from_data(Task, data))


def _base(changes: dict[str, Any]) -> str:
    base = _lower_case(changes.get("task"))
    if not isinstance(base, str):
        for key in changes.keys() - {"task", *(field.name for field in fields(Task))}:
            if get_close_matches(key, ["task"]):
                raise unknown("key", key, ["task"])
        raise ThewError('a task file must name the task that it changes, as in: task = "walk"')
    if base not in TASKS:
        raise unknown("task", base, TASKS)
    return base


def _lower_case(value: Any) -> Any:
    if isinstance(value, list):
        return [each.strip().casefold() if isinstance(each, str) else each for each in value]
    return value.strip().casefold() if isinstance(value, str) else value
