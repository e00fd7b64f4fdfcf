"""A Ray cluster of two nodes that never looks beyond the loopback interface."""

import re
import secrets
import sys
import tempfile
from contextlib import contextmanager

import pytest


@contextmanager
def loopback_cluster():
    """Yields the cluster and its second node, with one core on each."""
    if re.search(r"""[\s'"()&;$]""", sys.executable):
        pytest.skip("Ray hands its Python's path to a shell unquoted, so it cannot start workers from this folder")
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="ray") as folder:
        # Ray reads this as it is imported. Without it, Ray finds its own address by aiming a socket at the internet.
        assert "ray" not in sys.modules or not sys.modules["ray"]._private.ray_constants.ENABLE_RAY_CLUSTER
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_TMPDIR", folder)  # short, since the paths of sockets are limited
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))  # or Ray would keep one in the home folder
        patch.setenv("RAY_enable_worker_prestart", "0")
        ray = pytest.importorskip("ray")
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER
        # Even with no dashboard and no statistics, this process asks the clouds' metadata services who they are.
        patch.setattr(Node, "start_api_server", lambda *arguments, **options: None)
        node = {
            "node_ip_address": "127.0.0.1",
            "num_cpus": 1,
            "resources": {"TPU": 0},  # finding one would also lead to a metadata service
            "object_store_memory": 80_000_000,
            "include_log_monitor": False,
        }
        cluster = Cluster(shutdown_at_exit=True)
        try:
            cluster.add_node(include_dashboard=False, no_monitor=True, **node)
            yield cluster, cluster.add_node(**node)
        finally:
            ray.shutdown()
            cluster.shutdown()
