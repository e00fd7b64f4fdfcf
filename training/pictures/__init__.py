"""Pictures of a take and of a run. They need neither Blender nor PyTorch."""

from .filmstrip import write_filmstrip
from .gif import write_gif
from .report import write_report

__all__ = ["write_filmstrip", "write_gif", "write_report"]
