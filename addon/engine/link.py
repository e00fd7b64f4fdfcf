"""Blender's end of the pipes to one engine process."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ...training.live.messages import Message, packed, unpack
from .processes import PIPE_BYTES, PYTHON_OPTIONS, Child, make_pipe, stop_waiting_on

WORKER = Path(__file__).resolve().parents[2] / "training" / "worker.py"
_WRITE_BYTES = 1 << 14  # on Windows a write that does not fit is not made at all


class Link:
    def __init__(self, python: Path, role: str) -> None:
        (its_input, self._to_engine), (self._from_engine, its_output) = make_pipe(), make_pipe()
        settings = {"OPENBLAS_NUM_THREADS": "1"}  # its idle threads spin, and would take cores from Blender
        try:
            self.child = Child([python, *PYTHON_OPTIONS, WORKER, role], its_input, its_output, settings)
        except ThewError:
            os.close(self._to_engine)
            os.close(self._from_engine)
            raise
        finally:
            os.close(its_input)
            os.close(its_output)
        stop_waiting_on(self._to_engine)
        stop_waiting_on(self._from_engine)
        self._incoming, self._outgoing = bytearray(), bytearray()
        self.open = True

    def send(self, kind: str, arrays: dict[str, Array] | None = None, **values: Any) -> None:
        if self.open:
            self._outgoing += packed(Message(kind, values, arrays or {}))
            self._flush()

    def poll(self) -> list[Message]:
        """The messages that have arrived. Once the engine has ended, the last message is a "failed" that says how."""
        if not self.open:
            return []
        self._flush()
        ended = self.child.process.poll() is not None
        with suppress(OSError):
            while data := os.read(self._from_engine, PIPE_BYTES):
                self._incoming += data
                if not ended:
                    break
        messages = []
        try:
            while message := unpack(self._incoming):
                messages.append(message)
        except ThewError as error:
            messages.append(Message("failed", {"text": str(error)}))
        if ended and not any(message.kind == "failed" for message in messages):
            messages.append(Message("failed", {"text": f"the engine stopped: {self.child.how_it_ended()}"}))
        if messages and messages[-1].kind == "failed":
            print(self.child.output(), end="")  # a traceback belongs in Blender's console
            self.close()
        return messages

    def close(self, patience: float = 0.0) -> None:
        """The engine ends when its input closes. It is killed if that takes longer than `patience` seconds."""
        if self.open:
            self.open = False
            os.close(self._to_engine)
            os.close(self._from_engine)
            self.child.end(patience)

    def _flush(self) -> None:
        with suppress(OSError):  # full, or the engine has ended, which `poll` finds
            while self._outgoing and (written := os.write(self._to_engine, self._outgoing[:_WRITE_BYTES])):
                del self._outgoing[:written]
