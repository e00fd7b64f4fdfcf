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
    if falls <= FEW_FALLS and best >= GOOD_SCORE:
        return "learned" if gain < 0.01 or samples >= usual_samples else None
    return "stuck" if (gain < 0.005 and samples >= usual_samples) or samples >= LONGEST * usual_samples else None
