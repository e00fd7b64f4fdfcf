"""When a training with no budget should stop, judged from the tests made along the way."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

Verdict = Literal["learned", "stuck"]

FEW_FALLS = 0.01  # none in a test, whose 64 episodes are shorter than the final ones
TOLERABLE_FALLS = 0.02  # once more training has stopped helping
GOOD_SCORE = 0.3
LONGEST = 4  # times the task's usual samples
WORTH_WAITING = 0.02  # of the score, in a quarter of the usual samples: a smaller gain does not show in the motion


def verdict(
    tests: Sequence[tuple[int, float, float]],
    usual_samples: int,
    head_start: float = 0.0,
    allowed_falls: float = 0.0,
    metrics: Sequence[dict[str, float]] = (),
) -> Verdict | None:
    """`tests` are (samples, score, fall rate), oldest first. None means that it is still worth going on.

    `head_start` is the share of a training that was done before the first sample. A task whose tests are meant to
    be too hard to pass every time has `allowed_falls`, and always takes its usual samples. No training is stuck
    while the score in its `metrics` rises: they hold far more episodes than a test, which may be level by luck.
    """
    is_passed = any(score >= GOOD_SCORE and falls <= allowed_falls for _, score, falls in tests)
    if allowed_falls and is_passed:
        return "learned" if tests[-1][0] >= usual_samples * (1 - head_start) else None
    if head_start and tests and is_good(*max(test[1:] for test in tests)):
        tests = [(at and at + round(head_start * usual_samples), score, falls) for at, score, falls in tests]
    if not tests or tests[-1][0] < usual_samples / 2:
        return None
    samples = tests[-1][0]
    earlier = [score for at, score, _ in tests if at <= samples - usual_samples / 4]
    recent = [(score, falls) for at, score, falls in tests if at > samples - usual_samples / 4]
    best, falls = max(recent)
    gain = best - max(earlier, default=0.0)
    if is_good(best, falls):
        return "learned" if gain < WORTH_WAITING or samples >= usual_samples else None
    is_spent = samples >= LONGEST * usual_samples
    if is_spent or (gain < 0.005 and samples >= usual_samples):
        # The policy that is kept is the best of all, which may be an earlier one.
        score, falls = max(test[1:] for test in tests)
        if score >= GOOD_SCORE and falls <= TOLERABLE_FALLS:
            return "learned"
        if is_spent or not _is_rising(metrics, samples, usual_samples / 4):
            return "stuck"
    return None


def _is_rising(metrics: Sequence[dict[str, float]], samples: int, span: float) -> bool:
    """Whether the mean score over the `span` up to `samples` is well above that over the span before."""
    recent, earlier = (
        [row["score"] for row in metrics if end - span < row["samples"] <= end] for end in (samples, samples - span)
    )
    return bool(recent and earlier) and fmean(recent) - fmean(earlier) >= WORTH_WAITING


def is_good(score: float, fall_rate: float) -> bool:
    return fall_rate <= FEW_FALLS and score >= GOOD_SCORE
