"""The engine's end of the pipes. The process exits by itself once Blender has closed its end."""

import os
import queue
import threading
import time
from contextlib import suppress
from typing import Any

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from .messages import Message, packed, unpack


class Channel:
    def __init__(self, grace: float) -> None:
        # Windows locks a descriptor while a thread reads it, and loading a DLL that looks at 0 would wait for ever.
        self._in = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever a library prints goes to the log, and not among the messages
        self._inbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self.closed = False
        threading.Thread(target=self._listen, args=(grace,), daemon=True).start()

    def send(self, kind: str, arrays: dict[str, Array] | None = None, **values: Any) -> None:
        with suppress(OSError):  # Blender has gone, which the listener sees too
            self._out.write(packed(Message(kind, values, arrays or {})))
            self._out.flush()

    def receive(self, wait: bool) -> Message | None:
        try:
            return self._inbox.get(wait and not self.closed)
        except queue.Empty:
            return None

    def _listen(self, grace: float) -> None:
        stream = bytearray()
        with suppress(OSError, ThewError):
            while data := os.read(self._in, 1 << 20):
                stream += data
                while message := unpack(stream):
                    self._inbox.put(message)
        self.closed = True
        self._inbox.put(None)
        time.sleep(grace)
        os._exit(0)
