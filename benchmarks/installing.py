"""Install the committed Thew in each way that a user might, and do the main job with it. Linux.

python benchmarks/installing.py [clone] [wheel] [git] [zip] [--all-tests] [--again]

Each row starts from nothing, in a folder whose name has a space and an accent, and shares only pip's downloads.
Rows that are already in benchmarks/results/installing.json are kept. `zip` needs bpy in this Python.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results" / "installing.json"
PYTHON = Path(sys.base_prefix, "bin", "python3")
BRIEFLY = ["--samples", "20000", "--threads", "1"]
SOME_TESTS = ["tests/project/test_packaging.py", "tests/files/test_stored_files.py", "tests/bake/test_files.py"]
# Root may write anywhere unless it gives that right up.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []


class Place:
    """A new user's computer: no checkout on the path, no compiled kernels, no Blender profile."""

    def __init__(self, folder: Path, all_tests: bool) -> None:
        self.folder, self.all_tests, self.source = folder, all_tests, folder / "source" / "thew"
        unrelated = {key: value for key, value in os.environ.items() if not key.startswith(("THEW_", "PYTHON"))}
        self.settings = unrelated | {
            "PIP_CACHE_DIR": subprocess.getoutput(f"{sys.executable} -m pip cache dir 2>/dev/null") or "",
            "XDG_CACHE_HOME": str(folder / "cache"),
            "BLENDER_USER_RESOURCES": str(folder / "profile"),
        }
        self.run("git", "clone", "--quiet", ROOT, self.source)

    def run(self, *command: object, inside: Path | None = None, fails: bool = False) -> str:
        words = [*OBEYING_MODES, *map(str, command)]
        print("$", *map(str, command), flush=True)
        done = subprocess.run(words, cwd=inside or self.folder, env=self.settings, capture_output=True, text=True)
        if bool(done.returncode) != fails:
            raise RuntimeError(f"{' '.join(words)} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def install(self, requirement: str) -> Path:
        """Into one environment outside the clone. Returns the `thew` command."""
        programs = self.folder / "environment" / "bin"
        if not programs.exists():
            self.run(PYTHON, "-m", "venv", programs.parent)
            shutil.copy(self.source / "constraints.txt", self.folder)
        self.run(programs / "python", "-m", "pip", "install", "--no-compile", "-c", "constraints.txt", requirement)
        return programs / "thew"

    @contextmanager
    def read_only(self, folder: Path) -> Iterator[None]:
        self.run("chmod", "-R", "a-w", folder)
        try:
            self.run("touch", folder / "proof", fails=True)
            yield
        finally:
            self.run("chmod", "-R", "u+w", folder)

    def animate(self, thew: Path) -> None:
        self.run(thew, "sample", "quadruped", "-o", "mon rig é.blend")
        self.run(thew, "animate", "mon rig é.blend", "--task", "walk", "-o", "ça va.blend", "--seconds", 1, *BRIEFLY)
        require(self.folder / "ça va.blend", self.folder / "ça va.run" / "report.png")


def require(*files: Path) -> None:
    for file in files:
        if not (file.is_file() and file.stat().st_size > 1000):
            raise RuntimeError(f"{file} was not written")


def from_clone(place: Place) -> None:
    place.run(PYTHON, "tools/run.py", "demo", "--seconds", 0.25, *BRIEFLY, inside=place.source)
    require(*(place.source / "out" / "demo" / f"quadruped-walk.{suffix}" for suffix in ("blend", "gif")))
    said = place.run(PYTHON, "tools/run.py", "test", "-q", *SOME_TESTS * (not place.all_tests), inside=place.source)
    print(said.splitlines()[-1])


def from_wheel(place: Place) -> None:
    place.run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", place.folder, place.source)
    wheel = next(place.folder.glob("thew-*.whl"))
    thew = place.install(str(wheel))
    shutil.rmtree(place.source)
    place.run(thew.with_name("python"), "-c", "import bpy", fails=True)
    place.run(thew, "sample", "biped", "-o", "créature.json")
    place.run(thew, "train", "créature.json", "--task", "stand", "-o", "mon run", *BRIEFLY)
    place.run(thew, "play", "mon run", "-o", "prise.npz", "--seconds", 1, "--filmstrip", "prise.png")
    require(place.folder / "prise.npz", place.folder / "prise.png")
    if "pip install bpy" not in place.run(thew, "sample", "biped", "-o", "rig.blend", fails=True):
        raise RuntimeError("the missing bpy was not named")
    place.install(f"{wheel}[bpy]")
    with place.read_only(thew.parents[1]):
        place.animate(thew)


def from_git(place: Place) -> None:
    address = place.source.as_uri().replace("://", "://localhost")  # older pips want a host after a name
    thew = place.install(f"thew[bpy] @ git+{address}")
    shutil.rmtree(place.source)
    place.animate(thew)


def from_zip(place: Place) -> None:
    extension = place.run(PYTHON, "tools/build_extension.py", place.folder, inside=place.source).strip()
    session = shutil.copy(place.source / "benchmarks" / "installing_session.py", place.folder)
    shutil.rmtree(place.source)
    place.run(sys.executable, session, "install", extension)
    with place.read_only(place.folder / "profile" / "extensions" / "user_default"):
        place.run(sys.executable, session, "work", place.folder / "ça va.blend")
    require(place.folder / "ça va.blend")


ROWS = {"clone": from_clone, "wheel": from_wheel, "git": from_git, "zip": from_zip}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--all-tests", action="store_true", help="in the clone, and not only three files of them")
    parser.add_argument("--again", action="store_true", help="also the rows that have passed")
    args = parser.parse_args()
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    commit = subprocess.getoutput(f'git -C "{ROOT}" rev-parse --short HEAD')
    for name in args.rows or ROWS:
        if results.get(name, {}).get("passed") and not args.again:
            continue
        began, passed = cpu_seconds(), True
        with tempfile.TemporaryDirectory(prefix="Thew d'été ") as folder:
            try:
                ROWS[name](Place(Path(folder), args.all_tests))
            except RuntimeError as error:
                print(error, flush=True)
                passed = False
        results[name] = {"passed": passed, "cpu_seconds": round(cpu_seconds() - began), "commit": commit}
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(json.dumps(results, indent=2))
    print(*(f"{name}: {row}" for name, row in results.items()), sep="\n")
    return 0 if all(row["passed"] for row in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
