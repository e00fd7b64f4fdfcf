"""Two groups of runs, put to the same held-out test."""

import glob
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np

from ...solver.errors import ThewError
from ...solver.files.schema import to_data
from ..runs.file_names import POLICY_NAME
from ..runs.policy import load_policy
from ..runs.run import Run
from . import differences
from .held_out import HeldOut
from .scoring import Evaluation
from .statistics import Contrast, Estimate, contrast, estimate, interquartile_mean

FEWEST_SEEDS = 5
USUAL_SEEDS = 10


@dataclass(frozen=True)
class Side:
    name: str
    runs: tuple[str, ...]
    scores: tuple[float, ...]
    score: Estimate  # the interquartile mean
    fall_rate: float  # over all its episodes
    falls: dict[str, float]  # the share of all its episodes that each rule cut short
    figures: dict[str, float]  # the interquartile mean of each, over the runs that have it
    curves: tuple[tuple[tuple[float, float], ...], ...]  # each run's training score by samples


@dataclass(frozen=True)
class Comparison:
    test: HeldOut
    a: Side
    b: Side
    contrast: Contrast
    better: str | None  # "a", "b", or None if it cannot be told
    verdict: str
    differences: tuple[differences.Difference, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Entrant:
    path: Path
    facts: differences.Facts
    seed: int | None
    weights: bytes  # a digest
    curve: tuple[tuple[float, float], ...]


def find_runs(place: str) -> list[Path]:
    """A run, a policy file, a folder with runs or policy files anywhere inside it, or a pattern that matches some."""
    roots = [Path(place)] if Path(place).exists() else [Path(each) for each in sorted(glob.glob(place))]
    if not roots:
        raise ThewError(f"{place} does not exist")
    found = []
    for root in roots:
        if root.is_file():
            found += [root] * (root.suffix == ".safetensors" or len(roots) == 1)
            continue
        files = sorted(each for each in root.rglob("*.safetensors") if not each.name.startswith("."))
        found += [each.parent for each in files if each.name == POLICY_NAME]
        found += [each for each in files if each.name != POLICY_NAME and not Run(each.parent).exists]
    if not found:
        raise ThewError(f"{place} holds no run with a policy")
    return found


def compare(
    names: tuple[str, str],
    runs: tuple[Sequence[Path], Sequence[Path]],
    test: HeldOut,
    watch: Callable[[int, int], None] = lambda done, total: None,
) -> Comparison:
    if shared := {path.resolve() for path in runs[0]} & {path.resolve() for path in runs[1]}:
        raise ThewError(f"{min(shared)} is on both sides; give two groups that share no run")
    warnings: list[str] = []
    groups = [_entrants(label, paths, warnings) for label, paths in zip("AB", runs, strict=True)]
    results: dict[Path, Evaluation] = {}
    for entrant in (*groups[0], *groups[1]):
        watch(len(results), sum(map(len, groups)))
        try:
            results[entrant.path] = test.evaluate(load_policy(entrant.path))
        except ThewError as error:
            raise ThewError(f"{entrant.path}: {error}") from None
    a, b = (_side(name, group, results) for name, group in zip(names, groups, strict=True))
    differing = differences.between(*([each.facts for each in group] for group in groups))
    if any(each.topic == "task" and _shapes_the_score(each.what) for each in differing):
        warnings.append("The tasks differ, so the two scores measure different things. Go by the falls and figures.")
    found = contrast(a.scores, b.scores)
    return Comparison(test, a, b, found, *_verdict(a, b, found), tuple(differing), tuple(warnings))


def _shapes_the_score(field: str) -> bool:
    return field not in ("name", "samples", "senses", "control")


def _entrants(label: str, paths: Sequence[Path], warnings: list[str]) -> list[_Entrant]:
    """A copy of a run is no new evidence, and is left out."""
    distinct: dict[bytes, _Entrant] = {}
    for entrant in map(_entrant, paths):
        if (first := distinct.setdefault(entrant.weights, entrant)) is not entrant:
            warnings.append(f"{entrant.path} has the same weights as {first.path}, and is left out.")
    entrants = list(distinct.values())
    seeds = Counter(each.seed for each in entrants if each.seed is not None)
    if varying := differences.within([each.facts for each in entrants]):
        more = f" and {len(varying) - 5} more" * (len(varying) > 5)
        warnings.append(f"The runs of {label} differ in more than their seeds: {', '.join(varying[:5])}{more}.")
    elif max(seeds.values(), default=1) > 1:
        warnings.append(f"Some runs of {label} share a seed, so they are not independent.")
    return entrants


def _entrant(path: Path) -> _Entrant:
    policy, run = load_policy(path), Run(path)
    settings, metrics = (run.settings(), run.metrics()) if run.exists else (None, [])
    samples = max([policy.samples, *(int(row["samples"]) for row in metrics)])
    with suppress(ThewError):  # the checkpoint has the exact count, if it was kept
        samples = max(samples, load_policy(run.checkpoint_path).samples)
    arrays = (policy.mean, policy.scale, *policy.network.arrays().values())
    digest = sha256(repr(to_data((policy.creature, policy.task))).encode() + b"".join(map(np.ndarray.tobytes, arrays)))
    curve = tuple((row["samples"], row["score"]) for row in metrics)
    facts = differences.facts_of(policy, settings, samples)
    return _Entrant(path, facts, settings.seed if settings else None, digest.digest(), curve)


def _side(name: str, entrants: list[_Entrant], results: dict[Path, Evaluation]) -> Side:
    own = [results[each.path] for each in entrants]
    scores, endings = tuple(each.score for each in own), sum((Counter(each.endings) for each in own), Counter[str]())
    figures: dict[str, list[float]] = {}
    for each in own:
        for figure, value in each.figures.items():
            if isinstance(value, float) and np.isfinite(value):
                figures.setdefault(figure, []).append(value)
    return Side(
        name,
        tuple(str(each.path) for each in entrants),
        scores,
        estimate(scores),
        float(np.mean([each.fall_rate for each in own])),
        {rule: count / endings.total() for rule, count in endings.most_common() if rule != "time"},
        {figure: float(interquartile_mean(np.array(values))) for figure, values in figures.items()},
        tuple(each.curve for each in entrants),
    )


def _verdict(a: Side, b: Side, found: Contrast) -> tuple[str | None, str]:
    counts = len(a.scores), len(b.scores)
    if min(counts) < FEWEST_SEEDS:
        return None, (
            f"Too few seeds to tell: A has {counts[0]} and B has {counts[1]}. "
            f"Each needs at least {FEWEST_SEEDS}, and {USUAL_SEEDS} is better."
        )
    if not found.is_clear:
        return None, "No clear difference: the gap is within what seeds alone produce. A small one needs more seeds."
    winner, loser = "AB" if found.difference.value > 0 else "BA"
    return winner.lower(), f"{winner} scores higher than {loser}."
