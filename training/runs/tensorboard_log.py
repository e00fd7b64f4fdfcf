"""A run's metrics again as TensorBoard events, in a folder inside the run's."""

from typing import Any

from ...solver.errors import ThewError
from ..trainer import Training

FOLDER_NAME = "tensorboard"
SECONDS_BETWEEN_FLUSHES = 5


class TensorBoardLog:
    """Give `attend` to `train`, and `close` it afterwards."""

    def __init__(self) -> None:
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:
            raise ThewError("TensorBoard is not installed; try `pip install tensorboard`") from None
        self._open, self._samples = SummaryWriter, -1.0
        self._writer: Any = None

    def attend(self, training: Training, row: dict[str, float]) -> None:
        if self._writer is None:
            # A resumed run writes its events anew, since they may be missing or run past the checkpoint.
            folder = training.run.folder / FOLDER_NAME
            for stale in folder.glob("events.out.tfevents.*"):
                stale.unlink()
            self._writer = self._open(str(folder), flush_secs=SECONDS_BETWEEN_FLUSHES)
        for kept in training.history.metrics:
            if kept["samples"] > self._samples:
                self._samples = kept["samples"]
                for name in kept.keys() - {"samples"}:
                    self._writer.add_scalar(name if "/" in name else f"run/{name}", kept[name], int(self._samples))

    def close(self) -> None:
        if self._writer:
            self._writer.close()
