"""Thew's tasks for other people's learners, through Gymnasium. Importing this registers "thew/Creature-v0"."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike as OsPath
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..solver.arguments import MOST_CREATURES, MOST_THREADS, numbers, require_type, whole_number, wrong
from ..solver.body.creature import Creature
from ..solver.body.creature_file import load_creature
from ..solver.body.validation import validated
from ..solver.errors import ThewError, unknown
from ..solver.files.atomic import PathLike
from ..solver.mechanics.posing import Array
from .runs.version_1 import as_released
from .tasks.catalogue import TASKS
from .tasks.environment import Environment
from .tasks.fitting import controller_for, creature_for, require_able
from .tasks.kernels.layout import TaskBatch
from .tasks.task import Task
from .tasks.task_file import checked, find_task

ENV_ID = "thew/Creature-v0"
LARGEST_SENSE = 1000.0  # real ones are a few units; this bounds those of a creature that went unstable
MOST_STEPS = 2**24  # as far as single precision counts

# Networks that were trained on this environment need its observations and rewards to stay as they are.
_TASKS = {name: replace(as_released(task), style=replace(task.style, liveliness=0)) for name, task in TASKS.items()}

Info = dict[str, Any]


class _KeywordError(ThewError, TypeError):
    """Stable-Baselines3 asks for rendering, and on a TypeError tries again without."""


class CreatureVectorEnv(VectorEnv[Array, Array, Array]):
    """Creatures in one batch of the solver. One whose episode ends starts afresh in the next step, as is usual."""

    def __init__(
        self,
        creature: Creature | PathLike,
        task: Task | PathLike = "walk",
        num_envs: int = 1024,
        purpose: Literal["train", "test"] = "train",
        threads: int = 1,
        *,
        max_episode_steps: int | None = None,
        render_mode: None = None,
        **others: Any,
    ) -> None:
        if others:
            known = "creature", "task", "num_envs", "purpose", "threads", "max_episode_steps", "render_mode"
            raise _KeywordError(str(unknown("argument", next(iter(others)), known)))
        if render_mode is not None:
            raise _KeywordError(f"there is no rendering, so render_mode must be None, not {render_mode!r}")
        if str(purpose) not in ("train", "test"):
            raise unknown("purpose", str(purpose), ("train", "test"))
        num_envs = whole_number("num_envs", num_envs, most=MOST_CREATURES)
        threads = whole_number("threads", threads, most=MOST_THREADS)
        require_type("creature", creature, Creature | str | OsPath, "a Creature or the path of a creature.json")
        require_type("task", task, Task | str | OsPath, "a task's name, the path of a task file, or a Task")
        self.creature = validated(creature) if isinstance(creature, Creature) else load_creature(creature)
        self.task = task if isinstance(task, Task) else find_task(str(task), _TASKS)
        require_able(self.creature, checked(self.task))
        steps = self.task.episode_steps if max_episode_steps is None else max_episode_steps
        self.max_episode_steps = whole_number("max_episode_steps", steps, most=MOST_STEPS)
        self.creature = creature_for(self.creature, self.task)[0]
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self._controller, self._purpose, self._threads = controller_for(self.creature, self.task), purpose, threads
        self._batch = batch = self._new_batch(0)
        self._ended: Array | None = None
        self._levels = batch.storage.read(TaskBatch.episode.level)  # of ground, as each one's last episode left them
        self.sense_names, self.action_names, self.ending_names = batch.sense_names, batch.action_names, batch.endings
        self.seconds_per_step = batch.seconds_per_step
        self.single_observation_space = Box(-LARGEST_SENSE, LARGEST_SENSE, (len(self.sense_names),), np.float32)
        self.single_action_space = Box(-1.0, 1.0, (len(self.action_names),), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """A list has a seed for each creature. With `options["reset_mask"]`, only those creatures start afresh."""
        require_type("options", options, dict | None, "a dict")
        is_list = isinstance(seed, list | tuple | range) or getattr(seed, "ndim", 0) > 0
        seeds: list[Any] = [_checked_seed(each) for each in (seed if is_list else [seed])]  # type: ignore[union-attr]
        if is_list and len(seeds) != self.num_envs:
            raise wrong("seed", f"one number or a list of {self.num_envs}", seed)
        seed = next((each for each in seeds if each is not None), None)
        given = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        if numbers("reset_mask", given).shape != (self.num_envs,) or (mask := np.asarray(given)).dtype != bool:
            raise ThewError(f"reset_mask must be {self.num_envs} booleans")
        if not mask.all() and (seed is not None or self._ended is None):
            raise ThewError("the first reset, and one with a seed, must be of every creature")
        super().reset(seed=seed)
        if seed is not None or self._ended is None:
            self._batch, self._ended = self._new_batch(int(self.np_random.integers(2**31))), mask.copy()
            for index, each in enumerate(seeds if is_list else ()):
                if each is not None:  # as a single creature with this seed would draw it
                    self._batch.seed_creatures(int(np_random(each)[0].integers(2**31)), np.array([index]))
        self._batch.restart(mask)
        self._ended &= ~mask
        return self._senses(self._batch.senses()), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        """Where an episode ends, `info["ending"]` names the rule."""
        if self._ended is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        actions = numbers("actions", actions, np.float32)
        if actions.shape != self.action_space.shape:
            raise ThewError(f"actions must have the shape {self.action_space.shape}, not {actions.shape}")
        if not np.isfinite(actions[~self._ended]).all():
            raise ThewError("actions must be finite")
        outcome, fresh = self._batch.step(np.where(self._ended[:, None], 0, actions)), self._ended
        senses = outcome.senses
        if fresh.any():
            self._batch.storage.write(TaskBatch.episode.level, self._levels[fresh], np.flatnonzero(fresh))
            self._batch.restart(fresh)
            senses = self._batch.senses()
        self._ended = ended = (outcome.endings > 0) & ~fresh
        info: Info = {}
        if ended.any():
            self._levels = self._batch.storage.read(TaskBatch.episode.level)  # the idle step would move them again
            names = np.array([None, *self.ending_names], object)[outcome.endings * ended]
            info = {"ending": names, "_ending": ended.copy()}
        rewards = np.where(fresh, 0.0, outcome.rewards.astype(float))
        return self._senses(senses), rewards, ended & ~outcome.timed_out, ended & outcome.timed_out, info

    def __getstate__(self) -> dict[str, Any]:
        """The batch holds addresses, which in a copy would point at the original's memory."""
        return vars(self) | {"_batch": self._batch.storage.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._batch = self._new_batch(self._seed)
        self._batch.storage.restore(state["_batch"])
        self._batch.storage.fill_spare_lanes()

    def _new_batch(self, seed: int) -> Environment:
        self._seed = seed
        batch = Environment(
            self.creature, self.task, self.num_envs, self._purpose, seed, self._threads, self._controller
        )
        # Left to itself it would restart a creature at once, and the last senses of an episode would be lost.
        batch.set(TaskBatch.settings.never_restarts, 1)
        batch.set(TaskBatch.settings.episode_steps, self.max_episode_steps)
        return batch

    @staticmethod
    def _senses(senses: Array) -> Array:
        return np.asarray(np.clip(np.nan_to_num(senses), -LARGEST_SENSE, LARGEST_SENSE))


def _checked_seed(seed: Any) -> int | None:
    return None if seed is None else whole_number("a seed", seed, 0, 2**128)


class CreatureEnv(gymnasium.Env[Array, Array]):
    """One creature, for tools that take nothing else. A batch is far faster for each sample."""

    def __init__(self, creature: Creature | PathLike, task: Task | PathLike = "walk", **options: Any) -> None:
        if "num_envs" in options:
            raise _KeywordError("this is one creature; for num_envs, use make_vec or CreatureVectorEnv")
        self._one = CreatureVectorEnv(creature, task, 1, **options)
        self.observation_space, self.action_space = self._one.single_observation_space, self._one.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=_checked_seed(seed))
        return self._one.reset(seed=seed)[0][0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        senses, rewards, terminated, truncated, info = self._one.step(numbers("the action", action)[None])
        ending = {"ending": info["ending"][0]} if info else {}
        return senses[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), ending


if ENV_ID not in gymnasium.registry:
    gymnasium.register(ENV_ID, f"{__name__}:CreatureEnv", vector_entry_point=f"{__name__}:CreatureVectorEnv")
