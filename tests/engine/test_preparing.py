import subprocess
import sys

import pytest

from thew.addon.engine.installing import stated_progress

pytestmark = pytest.mark.engine

LIST_KERNELS = """
import importlib, pkgutil, thew.solver, thew.training
from thew.training.live.preparing import prepare

prepare()
for part in (thew.solver, thew.training):
    for found in pkgutil.walk_packages(part.__path__, part.__name__ + "."):
        for name, each in vars(importlib.import_module(found.name)).items() if ".kernels." in found.name else ():
            if getattr(each, "__module__", "") == found.name and getattr(each, "targetoptions", {}).get("nogil"):
                print("compiled" if each.signatures else "waiting", name)
"""


def test_installing_compiles_every_kernel_and_says_how_far_it_is():
    said = subprocess.run([sys.executable, "-c", LIST_KERNELS], capture_output=True, text=True, check=True).stdout
    assert "compiled advance" in said and "waiting" not in said
    lines = said.splitlines()
    shares = [stated_progress("\n".join(lines[:count]))[0] for count in range(1, 6)]
    assert shares == sorted(set(shares)) and shares[-1] < 1
