"""A run folder. docs/run-format.md describes its files."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from ...solver.body.creature import Creature
from ...solver.body.creature_file import load_creature, save_creature
from ...solver.errors import ThewError, unknown
from ...solver.files.atomic import FileInUseError, PathLike, read_text, write_text
from ...solver.files.json_file import read_json, write_json
from ...solver.files.schema import format_json, from_data, parse_json, to_data
from ...solver.mechanics.posing import Array
from ..learners.settings import LEARNERS, MUTATIONS, NETWORKS, POPULATIONS, EvolutionSettings, PpoSettings
from ..tasks.task import Task
from .file_names import CHECKPOINT_NAME, CREATURE_NAME, GENERATION_NAME, METRICS_NAME, POLICY_NAME, SETTINGS_NAME
from .policy import CHECKPOINT_FORMAT, CHECKPOINT_VERSION
from .tensor_file import read_tensors, write_tensors

FORMAT = "thew-run"
VERSION = 2


@dataclass(frozen=True)
class RunSettings:
    task: Task
    seed: int = 0
    learner: str = "ppo"
    network: str = "mlp"
    ppo: PpoSettings = field(default_factory=PpoSettings)
    evolution: EvolutionSettings = field(default_factory=EvolutionSettings)

    @property
    def evolves(self) -> bool:
        return self.learner != "ppo"

    def adjusted(self, population: int | None = None, mutation: float | None = None) -> "RunSettings":
        """With the two settings that may change in the middle of a run, where they are given."""
        given = {"population": population, "mutation": mutation}
        changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        if changes and not self.evolves:
            raise ThewError(f"a {next(iter(changes))} is for the learners es, ga and neat, and this one is ppo")
        return replace(self, evolution=replace(self.evolution, **changes))

    def check(self) -> None:
        for what, name, known in (("learner", self.learner, LEARNERS), ("network", self.network, NETWORKS)):
            if name not in known:
                raise unknown(what, name, known)
        if self.evolves and self.network != "mlp":
            raise ThewError(f"only ppo can train the network {self.network}; {self.learner} cannot")
        ppo, evolution = self.ppo, self.evolution
        for name, value, (least, most) in (
            ("population", evolution.population, POPULATIONS),
            ("mutation", evolution.mutation, MUTATIONS),
            ("courses", evolution.courses, (1, 16)),
            ("creatures", ppo.creatures, (1, 65536)),
            ("minibatches", ppo.minibatches, (1, ppo.creatures)),
            ("epochs", ppo.epochs, (1, 100)),
            *(("steps", each.steps, (1, 10_000)) for each in (ppo, evolution)),
            *(("a hidden layer's size", size, (1, 2048)) for size in (*ppo.hidden, *evolution.hidden)),
            ("the number of hidden layers", len(ppo.hidden), (self.network == "mamba", 8)),
        ):
            if not least <= value <= most:
                raise ThewError(f"{name} must be from {least:g} to {most:g}, not {value:g}")


class Run:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.policy_path, self.report_path = self.folder / POLICY_NAME, self.folder / "report.png"
        self.checkpoint_path, self.generation_path = self.folder / CHECKPOINT_NAME, self.folder / GENERATION_NAME
        self._settings_path, self._creature_path = self.folder / SETTINGS_NAME, self.folder / CREATURE_NAME
        self._metrics_path = self.folder / METRICS_NAME

    @property
    def exists(self) -> bool:
        return self._settings_path.exists()

    def require_free(self) -> None:
        if self.exists:
            raise ThewError(
                f"{self.folder} already holds a run; add --resume to go on with it, or choose another folder"
            )
        if self.folder.exists() and (
            not self.folder.is_dir() or any(not p.name.startswith(".") for p in self.folder.iterdir())
        ):
            raise ThewError(f"{self.folder} exists and is not an empty folder; choose another for the run")

    def begin(self, creature: Creature, settings: RunSettings) -> None:
        # The settings come first, as they are what marks the folder as a run.
        self.save_settings(settings)
        save_creature(creature, self._creature_path)

    def save_settings(self, settings: RunSettings) -> None:
        write_json(self._settings_path, settings, FORMAT, VERSION)

    def settings(self) -> RunSettings:
        return read_json(self._settings_path, RunSettings, FORMAT, VERSION)

    def creature(self) -> Creature | None:
        return load_creature(self._creature_path) if self._creature_path.exists() else None

    def checkpoint(self) -> tuple[dict[str, Any], dict[str, Array]] | None:
        path = self.checkpoint_path
        return read_tensors(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION) if path.exists() else None

    def save_checkpoint(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        write_tensors(self.checkpoint_path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, header, arrays)

    def metrics(self) -> list[dict[str, float]]:
        text = read_text(self._metrics_path) if self._metrics_path.exists() else ""
        return [from_data(dict[str, float], parse_json(line), METRICS_NAME) for line in text.splitlines()]

    def save_metrics(self, rows: Iterable[dict[str, float]]) -> None:
        with suppress(FileInUseError):  # someone is watching them; the checkpoint has them for the next save
            write_text(self._metrics_path, "".join(json.dumps(row) + "\n" for row in rows))

    def save_evaluation(self, evaluation: Any) -> None:
        write_text(self.folder / "report.json", format_json(to_data(evaluation, digits=4)) + "\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps a second trainer out. The system lets go of the lock if this process dies."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if (self.folder / ".lock").is_symlink():  # opening it could make a file outside the folder
                (self.folder / ".lock").unlink()
            file = (self.folder / ".lock").open("a+b")
        except OSError as error:
            raise ThewError(f"cannot write in {self.folder}: {error.strerror or error}") from error
        with file:
            try:
                _lock(file)
            except OSError:
                raise ThewError(f"another training is already running in {self.folder}") from None
            for leftover in self.folder.glob(".*.partial.*"):  # of a trainer that was killed while it wrote
                with suppress(OSError):
                    leftover.unlink()
            yield


def _lock(file: IO[bytes]) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
