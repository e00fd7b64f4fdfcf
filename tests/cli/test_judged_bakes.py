"""A script that knows nothing of Thew judges the skin of a baked walk."""

import subprocess
import sys

import pytest

from support.commands import succeed

pytestmark = pytest.mark.engine


def test_a_shipped_walk_passes_as_a_walk_and_not_as_a_run(judge, tmp_path):
    from support.made_policies import SHIPPED, shipped

    rig, take, baked = (tmp_path / name for name in ("rig.blend", "take.npz", "baked.blend"))
    succeed("sample", "monster", "-o", rig)
    succeed("play", SHIPPED / "monster.safetensors", "-o", take, "--seconds", 6)
    succeed("bake", rig, take, "-o", baked)
    creature = shipped("monster").creature
    command = [sys.executable, judge, baked, "--legs", str(len(creature.legs)), "--height", str(creature.height)]
    walk, run = (
        subprocess.run([*command, "--expect", kind], capture_output=True, text=True) for kind in ("walk", "run")
    )
    assert walk.returncode == 0, walk.stdout + walk.stderr
    assert run.returncode != 0
