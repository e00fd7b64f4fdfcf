"""Building the engine: a virtual environment made from Blender's own Python, filled by pip."""

import sys
from collections.abc import Iterator
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.atomic import write_text
from .link import WORKER
from .processes import Child

FOR_PLAYING = ("numba==0.68.*", "numpy", "safetensors", "scipy")
TORCH = "torch==2.13.*"
FOR_TRAINING = ("matplotlib", "pillow", "neat-python==2.0.*")
CPU_WHEELS = "https://download.pytorch.org/whl/cpu"  # on Linux, the usual index has only the CUDA build, of gigabytes
DOWNLOADS = {
    False: "NumPy, Numba, SciPy and safetensors: about 120 MB to download, 0.5 GB on disk",
    True: "NumPy, Numba, SciPy, safetensors, Matplotlib, NEAT, CPU PyTorch: about 350 MB to download, 1.4 GB on disk",
}
_FINISHED = "thew-engine.txt"  # written last, so a folder without it holds a broken install


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def is_installed(folder: Path) -> bool:
    return (folder / _FINISHED).exists()


def torch_source(pip_settings: str, platform: str = sys.platform) -> list[str]:
    """A studio that has told pip where its packages are is never sent elsewhere."""
    configured = any(word in pip_settings for word in ("index-url", "find-links", "no-index"))
    return ["--index-url", CPU_WHEELS] if platform == "linux" and not configured else []


class Installation:
    """Call `poll` until `running` is false. `problem` then says why it failed, if it did."""

    def __init__(self, folder: Path, trains: bool, wheels: Path | None = None, afresh: bool = False) -> None:
        if wheels and not any(wheels.glob("*.whl")):
            raise ThewError(f"there are no wheels (.whl files) in {wheels}")
        self.share, self.what, self.detail, self.problem = 0.0, "Starting", "", ""
        self._child: Child | None = None
        self._steps: Iterator[None] | None = self._install(folder, trains, wheels, afresh)

    @property
    def running(self) -> bool:
        return self._steps is not None

    def poll(self) -> None:
        try:
            if self._steps:
                next(self._steps)
        except StopIteration:
            self.cancel()
        except (ThewError, OSError) as error:
            self.problem = str(error)
            self.cancel()

    def cancel(self) -> None:
        if self._child:
            self._child.end()
        self._steps = self._child = None

    def _install(self, folder: Path, trains: bool, wheels: Path | None, afresh: bool) -> Iterator[None]:
        python, sound = python_in(folder), is_installed(folder) and not afresh
        (folder / _FINISHED).unlink(missing_ok=True)
        if not (sound and python.exists()):
            yield from self._run(0.02, "Making the environment", sys.executable, "-I", "-m", "venv", "--clear", folder)
        pip: list[str | Path] = [python, "-I", "-m", "pip", "--disable-pip-version-check", "--no-input"]
        yield from self._run(0.08, "Reading pip's settings", *pip, "config", "list")
        assert self._child
        source = [] if wheels else torch_source(self._child.output())
        pip += ["install", "--only-binary", ":all:", "--no-compile", "--progress-bar", "off"]
        pip += ["--no-index", "--find-links", wheels] if wheels else []
        yield from self._run(0.1, "Installing the solver's packages", *pip, *FOR_PLAYING, *FOR_TRAINING * trains)
        if trains:
            yield from self._run(0.35, "Installing PyTorch", *pip, *source, TORCH)
        yield from self._run(0.75, "Compiling for this computer", python, "-I", WORKER, "prepare")
        write_text(folder / _FINISHED, "Thew's engine. Delete this folder to remove it.\n")

    def _run(self, share: float, what: str, *command: str | Path) -> Iterator[None]:
        if self._child:
            self._child.end()
        self.share, self.what, self._child = share, what, Child(command)
        while (status := self._child.process.poll()) is None:
            self.detail = self._child.last_line()
            yield
        if status:
            print(self._child.output(), end="")
            errors = [line for line in self._child.output().splitlines() if line.startswith(("ERROR", "The virtual"))]
            cause = errors[-1].removeprefix("ERROR: ") if errors else self._child.how_it_ended()
            raise ThewError(f"{what} failed: {cause}")
