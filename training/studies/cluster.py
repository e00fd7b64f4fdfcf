"""A study's runs on a Ray cluster that is already up.

The nodes need Thew installed, but no shared disk. A run's folder travels to a node, is trained for a stint, and comes
back. Resuming is exact, so the result is that of an unbroken run, and a lost node costs at most one stint.
"""

import ipaddress
import logging
import os
import re
import socket
import tempfile
from collections import Counter, deque
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from ...solver.errors import ThewError
from ...solver.files.atomic import read_bytes, replacing
from ...solver.files.limits import TENSOR_MEGABYTES
from ..runs.file_names import CHECKPOINT_NAME, SETTINGS_NAME
from .job import ATTEMPTS, ONE_THREAD, RESULT_NAME, WORKER_DIED, Ended, Job, Tell, attempt, is_finished

STINT_SECONDS = 60.0
CONNECTING_SECONDS = 10.0

Files = dict[str, bytes]


def run_on_cluster(
    jobs: Sequence[Job],
    folder: Path,
    tell: Tell,
    address: str,
    workers: int | None = None,
    stint_seconds: float = STINT_SECONDS,
) -> Generator[Ended, None, None]:
    """Without `workers`, as many runs at once as the cluster has cores."""
    ray = _connected(address)
    waiting, deaths = deque(jobs), Counter[str]()
    busy: dict[Any, Job] = {}
    stint = ray.remote(num_cpus=1, max_retries=0)(_stint)
    try:
        while waiting or busy:
            while waiting and len(busy) < (workers or max(ray.cluster_resources().get("CPU", 1), 1)):
                job = waiting.popleft()
                busy[stint.remote(job, _packed(folder / job.name), stint_seconds)] = job
            for done in ray.wait(list(busy), timeout=5)[0]:
                job = busy.pop(done)
                try:
                    files, failure = ray.get(done)
                    _unpack(files, folder / job.name)
                    deaths[job.name] = 0
                except (ray.exceptions.RayTaskError, ray.exceptions.RaySystemError) as error:
                    cause = str(error).strip().rpartition("\n")[2]
                    raise ThewError(f"a node could not start a run; does each have this Thew? {cause}") from None
                except ray.exceptions.RayError:
                    deaths[job.name] += 1
                    failure = f"its worker died {ATTEMPTS} times" if deaths[job.name] >= ATTEMPTS else None
                    if not failure:
                        tell(WORKER_DIED.format(job.name))
                if failure or is_finished(job, folder / job.name):
                    yield job, failure
                else:
                    waiting.appendleft(job)
    finally:
        ray.shutdown()  # which also ends the stints that are under way


def _connected(address: str) -> Any:
    """Never starts a cluster, as Ray would if it were given no address."""
    if not (parts := re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", address)) or int(parts[2]) > 65535:
        raise ThewError(f'"{address}" is not a cluster\'s address; give HOST:PORT, as `ray start --head` prints it')
    try:
        socket.create_connection((parts[1], int(parts[2])), CONNECTING_SECONDS).close()  # Ray would try for minutes
    except OSError as error:
        raise ThewError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
    if _is_loopback(parts[1]):
        # Otherwise Ray swaps it for the machine's network address, which it finds by aiming a socket outwards.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
    except ModuleNotFoundError:
        raise ThewError("a study on a cluster needs Ray, which is not installed; try `pip install ray`") from None
    try:
        ray.init(address, runtime_env={"env_vars": ONE_THREAD}, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # Ray raises many kinds, for a wrong token or version and for a machine outside it
        raise ThewError(f"cannot join the Ray cluster at {address}: {error}") from None
    return ray


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _stint(job: Job, files: Files, seconds: float) -> tuple[Files, str | None]:
    """Runs on a node, and returns the files that changed."""
    with tempfile.TemporaryDirectory(prefix="thew-") as name:
        folder = Path(name)
        _unpack(files, folder)
        failure = attempt(job, folder, seconds=seconds)
        return {key: data for key, data in _packed(folder).items() if files.get(key) != data}, failure


def _packed(folder: Path) -> Files:
    paths = (path for path in folder.glob("*") if path.is_file() and not path.name.startswith("."))
    return {path.name: read_bytes(path, TENSOR_MEGABYTES) for path in paths}


def _unpack(files: Files, folder: Path) -> None:
    """In such an order that stopping halfway leaves a run that can go on."""
    rank = {SETTINGS_NAME: -1, CHECKPOINT_NAME: 1, RESULT_NAME: 2}
    for name in sorted(files, key=lambda name: rank.get(name, 0)):
        with replacing(folder / Path(name).name) as partial:
            partial.write_bytes(files[name])
