"""Starts the server that Blender asked for, and reports its errors back as messages."""

import importlib.util
import os
import sys
import traceback

from ...solver.errors import ThewError
from ..machine import runtime_advice
from .channel import Channel

FOR_PLAYING = ("numba", "safetensors", "scipy")
FOR_TRAINING = ("torch", "matplotlib", "PIL")
SECONDS_TO_SAVE = 4.0  # that a training has for its checkpoint once Blender is gone


def serve(role: str) -> None:
    if role == "prepare":
        try:
            from .preparing import prepare

            return prepare()
        except (ImportError, OSError) as error:
            traceback.print_exc()
            sys.exit(runtime_advice(error) or 1)
    channel, status = Channel(SECONDS_TO_SAVE * (role == "train")), 1
    try:
        _run_server(role, channel)
        status = 0
    except ThewError as error:
        channel.send("failed", text=str(error))
    except Exception as error:
        traceback.print_exc()
        fault = f"the engine hit a fault of its own: {type(error).__name__}: {error}"
        channel.send("failed", text=runtime_advice(error) or fault)
    sys.stderr.flush()
    os._exit(status)


def _run_server(role: str, channel: Channel) -> None:
    lacks = [[name for name in each if not importlib.util.find_spec(name)] for each in (FOR_PLAYING, FOR_TRAINING)]
    if missing := lacks[0] + (lacks[1] if role == "train" else []):
        purpose = "train" if role == "train" else "play"
        raise ThewError(f"the engine cannot {purpose}: its Python lacks {', '.join(missing)}")
    if role in ("play", "stand-by"):
        from .preparing import load_kernels
        from .preview_server import PreviewServer

        if role == "stand-by":
            load_kernels()
        PreviewServer(channel).serve()
    elif role == "follow":
        from .follow_server import FollowServer

        FollowServer(channel).serve()
    elif role == "train":
        from .training_server import TrainingServer

        TrainingServer(channel).serve()
    elif role == "errand":
        from .errand_server import serve_errand

        serve_errand(channel)
    else:
        channel.send("checked", python=sys.version.split()[0], trains=not lacks[1])
