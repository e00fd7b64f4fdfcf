"""Says in plain words what is wrong with a policy. docs/diagnosis.md gives each check's threshold.

The checks look at behaviour and at what the task asks for, never at a task's name, so they hold for task files too.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ...solver.mechanics.posing import Array
from ..runs.policy import Policy
from ..tasks.catalogue import TASKS, ground_of, orders_of
from .findings import FAR_FROM_CLIP, Finding
from .observation import Observation, observe
from .scoring import evaluate

Metrics = Sequence[Mapping[str, float]]

MOST_EPISODES = 0.9
EARLY_GAIN = 0.03  # in reward for each step
LASTING = 1.25  # times as long as an idle creature
CROUCHED = 0.88  # of the height asked for
LEAST_RESPONSE = 0.02  # good policies give 0.3 to 0.8
SLAM = 0.3  # of a muscle's range, up and straight back down or the reverse
SLAMMING = 0.2  # of the steps; a leap slams once, which is no habit
LEANING = 0.5  # of the time
ALWAYS = 0.99
STUCK_SHARES = {"tanh": 0.5, "relu": 0.85, "action": 0.25}  # good policies leave up to half of a ReLU layer silent
FEWEST_STUCK = 3
COST_CAP = 100.0  # that the task's kernel puts on each
NEGLIGIBLE = 1e-4  # of a cost; it takes as much off the reward
FEWEST_ROWS = 5  # of metrics, to say that a term never came up in training
FEWEST_STEPS = 16  # of a typical episode, to speak of its habits
FAR_SHARE = 0.4  # of the error of a body frozen in the clip's average pose
FAR_DISTANCE = 0.015  # of its height; a clip that hardly moves makes any error a large share
ENDING_ADVICE = {
    "unstable": "Look for very light bodies or very strong muscles.",
    "floored": "It has found no way up, and more time seldom helps. Train with another seed, or make it stronger.",
}


def diagnose(policy: Policy, metrics: Metrics = ()) -> tuple[Finding, ...]:
    """The gravest first. `metrics` are the run's, if there is one."""
    seen = observe(policy)
    findings = [_diving(policy, seen), _one_ending(seen)]
    findings += [None if any(findings) else _falling(seen), _far_from_clip(policy)]
    findings += [_ignored_senses(seen), _saturation(policy, seen)]
    if np.median(seen.alive.sum(0)) >= FEWEST_STEPS:
        findings += [_crouching(policy, seen), _slamming(policy, seen), _joint_limits(policy, seen)]
        findings += [_constant_terms(policy, seen, metrics)]
    return tuple(finding for finding in findings if finding)


def _diving(policy: Policy, seen: Observation) -> Finding | None:
    """It has learned to earn more at first than an idle creature does, and not to last much longer than one."""
    life = np.median(seen.alive.sum(0))
    if seen.failed.mean() < 0.75 or not 2 <= life < seen.steps / 2:
        return None
    idle = observe(policy, idle=True)
    idle_life = np.median(idle.alive.sum(0))
    first = max(int(0.75 * min(life, idle_life)), 1)
    earned, idle_earned = ((each.rewards * each.alive)[:first].mean() for each in (seen, idle))
    if life > LASTING * idle_life or earned < idle_earned + EARLY_GAIN:
        return None
    return Finding(
        "diving",
        "It dives for early reward",
        f"For {first * seen.seconds_per_step:.1f} s it earns {earned:.2f} a step where doing nothing earns "
        f"{idle_earned:.2f}, but it is down after {(life + 1) * seen.seconds_per_step:.1f} s.",
        "Train for longer or with a higher discount, or start from a policy that can stand.",
    )


def _far_from_clip(policy: Policy) -> Finding | None:
    if "imitation" not in orders_of(policy.task).figures:
        return None
    figures = evaluate(policy, 16, 15 * policy.creature.time_scale).figures
    distance, share = (np.mean(figures.get(name, 0)) for name in ("bone_error_m", "bone_error_share"))
    if share < FAR_SHARE or distance < FAR_DISTANCE * policy.creature.height:
        return None
    return Finding(
        FAR_FROM_CLIP,
        "It stays far from the clip",
        f"Its joints are {100 * distance:.1f} cm from the clip's on average: {share:.0%} of the clip's own motion.",
        "Raise Closeness or the muscles' strength, slow the clip, or train for longer.",
    )


def _one_ending(seen: Observation) -> Finding | None:
    rule, count = max(seen.failures.items(), key=lambda item: item[1], default=("", 0))
    if count < MOST_EPISODES * len(seen.failed):
        return None
    seconds = (np.median(seen.alive.sum(0)[seen.failed]) + 1) * seen.seconds_per_step
    return Finding(
        "one_ending",
        "One rule ends nearly every episode",
        f'"{rule}" ends {count} of {len(seen.failed)} episodes, usually after {seconds:.1f} s.',
        ENDING_ADVICE.get(
            rule,
            "Train for longer. If that does not help, run the hold test, or take the rule out of the task's endings.",
        ),
    )


def _falling(seen: Observation) -> Finding | None:
    if seen.failed.mean() < 0.5:
        return None
    causes = _listed([f'"{rule}" {count}' for rule, count in seen.failures.items()])
    return Finding(
        "falling",
        "It falls more often than not",
        f"{seen.failed.sum()} of {len(seen.failed)} episodes end early: {causes}.",
        "It has not learned the skill yet. Train for longer.",
    )


def _ignored_senses(seen: Observation) -> Finding | None:
    acting = np.vstack([np.ones_like(seen.alive[:1]), seen.alive[:-1]])
    if (response := seen.response[acting].mean()) >= LEAST_RESPONSE:
        return None
    return Finding(
        "ignored_senses",
        "It ignores its senses",
        f"When all that it feels is changed, its actions move by only {response:.1%} of their usual range.",
        "It cannot react to a stumble. Train for longer, or with stronger shoves.",
    )


def _saturation(policy: Policy, seen: Observation) -> Finding | None:
    wiring, places = policy.network.wiring(), []
    for index, column in enumerate(wiring.columns):
        stuck = int((seen.stuck[wiring.units_of(index)] >= ALWAYS).sum())
        if stuck >= max(STUCK_SHARES.get(column.activation, 2) * column.size, FEWEST_STUCK):
            place = "actions" if column.activation == "action" else f"units in layer {index}"
            places.append(f"{stuck} of {column.size} {place}")
    if not places:
        return None
    return Finding(
        "saturation",
        "Its network is saturated",
        f"{_listed(places)} are stuck at an end of their range, where nothing that it senses gets through.",
        "Train again with a lower learning rate or smaller mutations.",
    )


def _crouching(policy: Policy, seen: Observation) -> Finding | None:
    """Judged by the tallest that it stands late in an episode, so that rising from the ground is no crouch."""
    if not policy.creature.legs or ground_of(policy.task).gripped:  # a climber hugs its wall
        return None
    lives = seen.alive.sum(0)
    tallest = [
        np.quantile(seen.height[life // 2 : life, episode], 0.9)
        for episode, life in enumerate(lives)
        if not seen.failed[episode] and life and seen.upright[life - 1, episode] > 0.5
    ]
    if len(tallest) < len(lives) / 2 or (height := np.median(tallest)) >= CROUCHED:
        return None
    return Finding(
        "crouching",
        "It crouches",
        f"It keeps to {height:.0%} of the height that the task asks for.",
        "Strengthen the legs' muscles, or raise the weight of the height cost.",
    )


def _slamming(policy: Policy, seen: Observation) -> Finding | None:
    on_muscles = seen.activations[seen.alive].size > 0 and np.ptp(seen.activations[seen.alive], axis=0).max() > 0.01
    changes = np.diff(seen.activations if on_muscles else np.clip(seen.actions, -1, 1) / 2, axis=0)
    slams = (changes[1:] * changes[:-1] < 0) & (np.minimum(abs(changes[1:]), abs(changes[:-1])) > SLAM)
    shares = slams[seen.alive[2:]].mean(0)
    if (shares > SLAMMING).sum() < max(0.1 * len(shares), 1):
        return None
    names = [muscle.name for muscle in policy.creature.muscles] if on_muscles else _motor_names(policy)
    kind = "muscles" if on_muscles else "motors"
    return Finding(
        "slamming",
        f"Its {kind} slam on and off",
        f"{(shares > SLAMMING).sum()} of {len(shares)} {kind} jerk from one step to the next; the worst, "
        f"{names[shares.argmax()]}, does so {shares.max():.0%} of the time.",
        "The motion will tremble. Train with a higher smoothness.",
    )


def _motor_names(policy: Policy) -> list[str]:
    return [name.partition("/")[2] for name in policy.action_names]


def _joint_limits(policy: Policy, seen: Observation) -> Finding | None:
    bodies, shares = policy.creature.bodies, seen.at_limit[seen.alive].mean(0)
    driven = np.array([getattr(bodies[index].joint, "kind", "") == "driven" for index, _ in policy.creature.axes])
    leaning = [axis for axis in np.argsort(-shares) if shares[axis] > LEANING and driven[axis]]
    if not leaning:
        return None
    names = list(dict.fromkeys(bodies[policy.creature.axes[axis][0]].name for axis in leaning))
    return Finding(
        "joint_limits",
        "It lives on its joint limits",
        f"It holds {_listed(names)} against a limit for up to {shares[leaning[0]]:.0%} of the time.",
        "Widen those ranges, strengthen the muscles there, or raise the weight of the limits cost.",
    )


def _constant_terms(policy: Policy, seen: Observation, metrics: Metrics) -> Finding | None:
    """A steady cost may be one that it has learned to keep down, so only its training can tell; unless it is capped."""
    settled = int(np.median(seen.alive.sum(0))) // 2
    costs, standard, terms = seen.costs[settled:][seen.alive[settled:]], TASKS.get(policy.task.name), []
    for index, (name, weight) in enumerate(policy.task.costs.items()):
        logged = np.array([row[f"term/{name}"] for row in metrics if f"term/{name}" in row])
        if not (weight and _is_constant(costs[:, index])):
            continue
        is_added = not (standard and name in standard.costs)
        never_came_up = is_added and len(logged) >= FEWEST_ROWS and _is_constant(logged)
        if never_came_up or costs[0, index] >= COST_CAP:
            terms.append(f'"{name}" is always {round(float(costs[0, index]), 3):g}')
    if not terms:
        return None
    return Finding(
        "constant_term",
        "A reward term never varies",
        f"The cost {_listed(terms)}, whatever it does.",
        "Such a term teaches nothing. Take it out of the task, or lower its weight if it is stuck at the cap.",
    )


def _is_constant(values: Array) -> bool:
    return bool(np.ptp(values) <= NEGLIGIBLE)


def _listed(items: Sequence[str]) -> str:
    shown = [*items[:4], f"{len(items) - 4} more"] if len(items) > 5 else list(items)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))
