"""Building the engine: a virtual environment made from Blender's own Python, filled by pip.

A new one is built beside the one in use, and takes its place only once it has run.
"""

import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.atomic import write_text
from .computers import lack_of_wheels, this_computer
from .link import WORKER
from .processes import PYTHON_OPTIONS, Child

FOR_PLAYING = ("numba==0.68.*", "numpy", "safetensors", "scipy")
FOR_TRAINING = ("matplotlib", "pillow", "neat-python==2.0.*")
TORCH = "torch==2.13.*"
CPU_TORCH = "torch==2.13.0+cpu"  # on Linux the usual index has only the CUDA build, of gigabytes
CPU_WHEELS = "https://download.pytorch.org/whl/cpu"
DOWNLOADS = {
    False: "NumPy, Numba, SciPy and safetensors: about 120 MB to download, 0.5 GB on disk",
    True: "NumPy, Numba, SciPy, safetensors, Matplotlib, NEAT, CPU PyTorch: about 350 MB to download, 1.4 GB on disk",
}
TIDYING = 0.97  # the share of an install that is done by then
_FINISHED = "thew-engine.txt"  # written last, so a folder without it holds a broken install
_REMOVE = "import shutil, sys; [shutil.rmtree(each, ignore_errors=True) for each in sys.argv[1:]]"


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def places(user_folder: Path, system: str = sys.platform) -> list[Path]:
    """Where the engine of the extension with this user folder may lie. The first two take turns."""
    if system != "win32":
        return [user_folder / "engine", user_folder / "engine-2"]
    # Windows allows a path 260 characters. PyTorch takes 185 of them, and the user folder over 100.
    local, name = os.environ.get("LOCALAPPDATA") or Path.home(), f"{zlib.crc32(bytes(user_folder)):08x}"
    return [Path(local, "thew", f"{name}-1"), Path(local, "thew", f"{name}-2"), user_folder / "engine"]


def installed(user_folder: Path) -> Path | None:
    return next((place for place in places(user_folder) if (place / _FINISHED).exists()), None)


def next_place(user_folder: Path) -> Path:
    return next(place for place in places(user_folder) if place != installed(user_folder))


def torch_requests(pip_settings: str, offline: bool, system: str = sys.platform) -> list[list[str]]:
    """Arguments for pip, to try in turn. A studio that has put its own source in PyPI's place is sent nowhere else."""
    if system != "linux":
        return [[TORCH]]
    own_source = offline or re.search(r"\.(index-url|no-index)=", pip_settings)
    return [[CPU_TORCH], [TORCH] if own_source else ["--index-url", CPU_WHEELS, CPU_TORCH]]


def stated_progress(output: str) -> tuple[float, str] | None:
    """From the last line such as "40% Compiling the tasks"."""
    found = re.findall(r"^(\d+)% (.+?)\r?$", output, re.MULTILINE)
    return (int(found[-1][0]) / 100, found[-1][1]) if found else None


def _has_torch(folder: Path) -> bool:
    return any(any(folder.glob(f"{library}/site-packages/torch")) for library in ("Lib", "lib/*"))


class Installation:
    """Call `poll` until `running` is false. `problem` then says why it failed, if it did."""

    def __init__(self, user_folder: Path, trains: bool, wheels: Path | None = None, afresh: bool = False) -> None:
        if wheels and not any(wheels.glob("*.whl")):
            raise ThewError(f"there are no wheels (.whl files) in {wheels}")
        if (old := installed(user_folder)) and not afresh:
            trains = trains or _has_torch(old)
        if not wheels and (lack := lack_of_wheels(this_computer(), trains)):
            raise ThewError(lack)
        self.share, self.what, self.detail, self.problem = 0.0, "Starting", "", ""
        self._child: Child | None = None
        self._steps: Iterator[None] | None = self._replace(user_folder, trains, wheels)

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
            self.problem = self.problem or str(error)
            self.cancel()

    def cancel(self) -> None:
        if self._child:
            self._child.end()
        self._steps = self._child = None

    def _replace(self, user_folder: Path, trains: bool, wheels: Path | None) -> Iterator[None]:
        new = next_place(user_folder)
        try:
            yield from self._build(new, trains, wheels)
            write_text(new / _FINISHED, "Thew's engine. Delete this folder to remove it.\n")
            unwanted = [place for place in places(user_folder) if place != new]
        except ThewError as error:
            self.problem, unwanted = str(error), [new]
        for place in unwanted:
            (place / _FINISHED).unlink(missing_ok=True)
        # In a process, because deleting so many files would hold Blender for seconds.
        yield from self._run(TIDYING, "Tidying up", sys.executable, "-c", _REMOVE, *unwanted)

    def _build(self, folder: Path, trains: bool, wheels: Path | None) -> Iterator[None]:
        python = python_in(folder)
        yield from self._run(0.02, "Making the environment", sys.executable, "-m", "venv", "--clear", folder)
        pip: list[str | Path] = [python, "-m", "pip", "--disable-pip-version-check", "--no-input"]
        settings = yield from self._run(0.08, "Reading pip's settings", *pip, "config", "list")
        pip += ["install", "--only-binary", ":all:", "--no-compile", "--progress-bar", "off"]
        pip += ["--no-index", "--find-links", wheels] if wheels else []
        yield from self._run(0.1, "Installing the solver's packages", *pip, *FOR_PLAYING, *FOR_TRAINING * trains)
        requests = torch_requests(settings, offline=bool(wheels)) if trains else []
        for request in requests:
            try:
                yield from self._run(0.35, "Installing PyTorch", *pip, *request)
                break
            except ThewError as error:
                if request is requests[-1] or "No matching distribution found for torch" not in str(error):
                    raise
        yield from self._run(0.6, "Compiling for this computer", python, WORKER, "prepare")

    def _run(self, share: float, what: str, python: str | Path, *arguments: str | Path) -> Generator[None, None, str]:
        """Returns the end of what it printed."""
        if self._child:
            self._child.end()
        self.share, self.what, self._child = share, what, Child([python, *PYTHON_OPTIONS, *arguments])
        while (status := self._child.process.poll()) is None:
            self.detail = self._child.last_line()
            if stated := stated_progress(self._child.output()):
                self.share, self.what = share + (TIDYING - share) * stated[0], stated[1]
            yield
        output = self._child.output()
        if status:
            print(output, end="")
            errors = [line for line in output.splitlines() if line.startswith(("ERROR", "The virtual"))]
            cause = errors[-1].removeprefix("ERROR: ") if errors else self._child.how_it_ended()
            raise ThewError(f"{what} failed: {cause}")
        return output
