"""Everything but the seed that differs between two groups of runs, so that a result is put down to the right cause."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from ...solver.files.schema import to_data
from ..runs.policy import Policy
from ..runs.run import RunSettings

Key = tuple[str, str, str]  # a topic, what is told, and the body or muscle that it is told of, if any
Facts = Mapping[Key, Any]

TOPICS = ("body", "muscles", "network", "task", "settings")
ABSENT = "none"
_PARTS = {"bodies": "body", "legs": "body", "clips": "task", "muscles": "muscles"}
_SAMPLES = ("settings", "samples", "")
_ONLY_FOR_PEOPLE = ("name", "notes", "binding")
_OUTCOMES = ("hidden units", "links", "samples")  # may vary by seed: networks grow, and a training may stop itself


@dataclass(frozen=True)
class Difference:
    topic: str
    what: str
    part: str
    a: str
    b: str


def facts_of(policy: Policy, settings: RunSettings | None, samples: int) -> Facts:
    """`settings` are None for a policy file that came without its run."""
    creature, wiring = policy.creature, policy.network.wiring()
    facts: dict[Key, Any] = {
        ("body", "mass in kg", ""): float(f"{creature.mass:.6g}"),
        ("body", "joint axes", ""): len(creature.axes),
        ("muscles", "count", ""): len(creature.muscles),
        ("network", "kind", ""): policy.network.kind,
        ("network", "senses", ""): len(policy.sense_names),
        ("network", "actions", ""): len(policy.action_names),
        ("network", "hidden units", ""): " + ".join(str(each.size) for each in wiring.columns[1:-1]) or ABSENT,
        ("network", "links", ""): len(wiring.weights),
        _SAMPLES: samples,
    }
    for field, value in to_data(creature).items():
        if field in _PARTS:
            for part in value:
                facts[_PARTS[field], field, part["name"]] = "present"
                details = {key: each for key, each in part.items() if key not in _ONLY_FOR_PEOPLE}
                facts |= {(_PARTS[field], what, part["name"]): each for what, each in _flattened(details)}
        elif field not in _ONLY_FOR_PEOPLE:
            facts["muscles" if "muscle" in field else "body", field, ""] = value
    facts |= {("task", what, ""): each for what, each in _flattened(to_data(policy.task))}
    if settings:
        own = {key: value for key, value in to_data(settings).items() if key not in ("task", "seed")}
        facts |= {("settings", what, ""): each for what, each in _flattened(own)}
    return facts


def between(a: Sequence[Facts], b: Sequence[Facts]) -> list[Difference]:
    keys = list(dict.fromkeys(key for facts in (*a, *b) for key in facts))
    one_sided = {
        (key[0], key[2])
        for key in keys
        if key[1] in _PARTS and key[2] and not all(any(key in facts for facts in side) for side in (a, b))
    }
    found = []
    for key in sorted(keys, key=lambda key: TOPICS.index(key[0])):
        if (key[0], key[2]) in one_sided and key[1] not in _PARTS:
            continue  # that it is missing says it all
        values_a, values_b = _values(a, key), _values(b, key)
        if key == _SAMPLES and _is_same_budget(list(values_a.values()), list(values_b.values())):
            continue
        if values_a.keys() != values_b.keys():
            found.append(Difference(*key, _told(list(values_a.values())), _told(list(values_b.values()))))
    return found


def within(side: Sequence[Facts]) -> list[str]:
    """What differs among runs that are meant to differ only in their seeds."""
    keys = dict.fromkeys(key for facts in side for key in facts)
    varying = (key for key in keys if key[1] not in _OUTCOMES and len(_values(side, key)) > 1)
    return list(dict.fromkeys(f"{topic} {what}" for topic, what, _ in varying))


def summarised(differences: Sequence[Difference], most_names: int = 8) -> list[tuple[str, str, str, str]]:
    """Rows of topic, subject, A and B, with the parts that differ in the same respect on one row."""
    groups = defaultdict(list)
    for each in differences:
        groups[each.topic, each.what, each.what in _PARTS and each.a].append(each)
    rows = []
    for (topic, what, _), group in groups.items():
        parts = [each.part for each in group if each.part]
        names = ", ".join(parts[:most_names]) + f" and {len(parts) - most_names} more" * (len(parts) > most_names)
        a, b = ({getattr(each, side) for each in group} for side in "ab")
        told = (each.pop() if len(each) == 1 else "various" for each in (a, b))
        subject = names if what == topic else f"{what}: {names}" if names else what
        rows.append((topic, subject, next(told), next(told)))
    return rows


def _is_same_budget(a: list[int], b: list[int]) -> bool:
    """A training ends on a whole update, so it overshoots a little."""
    return all(math.isclose(end(a), end(b), rel_tol=0.02) for end in (min, max))


def _flattened(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _values(side: Sequence[Facts], key: Key) -> dict[str, Any]:
    return {repr(facts.get(key)): facts.get(key) for facts in side}


def _told(values: list[Any]) -> str:
    if len(values) > 1 and all(type(each) in (int, float) for each in values):
        return f"{_word(min(values))} to {_word(max(values))}"
    return " or ".join(map(_word, values[:3])) + " or others" * (len(values) > 3)


def _word(value: Any) -> str:
    if value is None or value == []:
        return ABSENT
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.7g}"
    if not isinstance(value, list):
        return str(value)
    if all(isinstance(each, str) for each in value) or (len(value) <= 6 and not isinstance(value[0], dict | list)):
        return ", ".join(map(_word, value))
    # Too long to show. The digest tells apart two lists of the same length.
    return f"list of {len(value)} (#{sha256(repr(value).encode()).hexdigest()[:4]})"
