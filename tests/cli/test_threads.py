import os
import subprocess
import sys

import pytest

COUNTING = "import os, thew.cli.main, numpy; numpy.eye(300) @ numpy.eye(300); print(len(os.listdir('/proc/self/task')))"


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="counts threads on Linux")
@pytest.mark.parametrize(("asked", "threads"), [({}, 1), ({"OPENBLAS_NUM_THREADS": "2"}, 2)])
def test_numpy_gets_one_thread_unless_the_user_asks_for_more(asked, threads):
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")} | asked
    assert int(subprocess.check_output([sys.executable, "-P", "-c", COUNTING], env=variables)) == threads
