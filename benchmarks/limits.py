"""How soon, and in how much memory, `thew` refuses a file that is beyond a limit. Linux and macOS.

python benchmarks/limits.py [FILE NAME...]
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.oversized import OVERSIZED, command_for
from thew.addon.silence import quiet

MOST_SECONDS, MOST_MEGABYTES = 2.0, 500


def write(path: Path) -> None:
    with quiet():
        OVERSIZED[path.name][0](path)
    os._exit(0)


def measure(path: Path) -> tuple[bool, float, float]:
    """Whether it was refused for the right reason, and the whole command's CPU seconds and peak megabytes."""
    writer = multiprocessing.Process(target=write, args=[path])  # a child's peak starts from its parent's
    writer.start()
    writer.join()
    command = [sys.executable, "-m", "thew.cli", *command_for(path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    path.unlink()
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return status != 0 and OVERSIZED[path.name][1] in said, usage.ru_utime + usage.ru_stime, peak


def main(names: list[str]) -> None:
    print("| File | CPU seconds | MB | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or OVERSIZED:
            refused, seconds, megabytes = measure(Path(folder, name))
            within = seconds <= MOST_SECONDS and megabytes <= MOST_MEGABYTES
            verdict = "NOT REFUSED" if not refused else "met" if within else "missed"
            print(f"| {name} | {seconds:.2f} | {megabytes:.0f} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
