"""When a training with no budget should stop, judged from the tests made along the way."""

from collections.abc import Sequence
from typing import Literal

Verdict = Literal["learned", "stuck"]

FEW_FALLS = 0.02
GOOD_SCORE = 0.3
LONGEST = 4  # times the task's usual samples


def verdict(tests: Sequence[tuple[int, float, float]], usual_samples: int) -> Verdict | None:
    """`tests` are (samples, score, fall rate), oldest first. None means that it is still worth going on."""
    if not tests or tests[-1][0] < usual_samples / 2:
        return None
    samples = tests[-1][0]
    earlier = [score for at, score, _ in tests if at <= samples - usual_samples / 4]
    recent = [(score, falls) for at, score, falls in tests if at > samples - usual_samples / 4]
    best, falls = max(recent)
    gain = best - max(earlier, default=0.0)
    if is_good(best, falls):
        return "learned" if gain < 0.01 or samples >= usual_samples else None
    if (gain < 0.005 and samples >= usual_samples) or samples >= LONGEST * usual_samples:
        # The policy that is kept is the best of all, which may be an earlier one.
        return "learned" if is_good(*max(test[1:] for test in tests)) else "stuck"
    return None


def is_good(score: float, fall_rate: float) -> bool:
    return fall_rate <= FEW_FALLS and score >= GOOD_SCORE
