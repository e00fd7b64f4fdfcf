"""A run folder. docs/run-format.md describes its files."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ..solver.creature import Creature
from ..solver.creature_file import load_creature, save_creature
from ..solver.errors import ThewError
from ..solver.files import PathLike, read_text, write_text
from ..solver.posing import Array
from ..solver.schema import format_json, from_data, parse_json, strip_header, to_data
from .learners.settings import PpoSettings
from .policy import POLICY_NAME
from .tasks.task import Task
from .tensor_file import read_tensors, write_tensors

FORMAT = "thew-run"
CHECKPOINT_FORMAT = "thew-checkpoint"
VERSION = 1


@dataclass(frozen=True)
class RunSettings:
    task: Task
    seed: int = 0
    learner: str = "ppo"
    network: str = "mlp"
    control: str = "reflex"
    ppo: PpoSettings = field(default_factory=PpoSettings)


class Run:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.policy_path, self.report_path = self.folder / POLICY_NAME, self.folder / "report.png"
        self._settings_path, self._checkpoint_path = (
            self.folder / "settings.json",
            self.folder / "checkpoint.safetensors",
        )
        self._creature_path, self._metrics_path = self.folder / "creature.json", self.folder / "metrics.jsonl"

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
        write_text(self._settings_path, format_json({"format": FORMAT, "version": VERSION} | to_data(settings)) + "\n")
        save_creature(creature, self._creature_path)

    def settings(self) -> RunSettings:
        text = read_text(self._settings_path)
        try:
            return from_data(RunSettings, strip_header(parse_json(text), FORMAT, VERSION))
        except ThewError as error:
            raise ThewError(f"{self._settings_path}: {error}") from None

    def creature(self) -> Creature | None:
        return load_creature(self._creature_path) if self._creature_path.exists() else None

    def checkpoint(self) -> tuple[dict[str, Any], dict[str, Array]] | None:
        return (
            read_tensors(self._checkpoint_path, CHECKPOINT_FORMAT, VERSION) if self._checkpoint_path.exists() else None
        )

    def save_checkpoint(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        write_tensors(self._checkpoint_path, CHECKPOINT_FORMAT, VERSION, header, arrays)

    def save_metrics(self, rows: list[dict[str, float]]) -> None:
        write_text(self._metrics_path, "".join(json.dumps(row) + "\n" for row in rows))

    def save_evaluation(self, evaluation: Any) -> None:
        write_text(self.folder / "report.json", format_json(to_data(evaluation, digits=4)) + "\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps a second trainer out. The system lets go of the lock if this process dies."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            file = (self.folder / ".lock").open("a+b")
        except OSError as error:
            raise ThewError(f"cannot write in {self.folder}: {error.strerror or error}") from error
        with file:
            try:
                _lock(file)
            except OSError:
                raise ThewError(f"another training is already running in {self.folder}") from None
            yield


def _lock(file: IO[bytes]) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
