"""How often `thew compare` sees a difference where there is none, and how often its interval holds the truth."""

import numpy as np

from thew.training.evaluation.statistics import contrast, estimate

TRIALS = 1000


def main() -> None:
    random = np.random.default_rng(0)
    for seeds in (5, 10):
        pairs = random.normal(size=(TRIALS, 2, seeds))
        false = np.mean([contrast(a, b).is_clear for a, b in pairs])
        intervals = np.array([estimate(a).interval for a, _ in pairs])
        held = np.mean(intervals.prod(1) <= 0)
        print(f"{seeds} seeds a side: {false:.1%} false verdicts; the interval holds the true score in {held:.1%}")


if __name__ == "__main__":
    main()
