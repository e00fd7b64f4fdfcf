"""Writes a game set in a Blender of its own, since that replaces the open file. Its last argument is the job's folder.

It loads the folder that it lies in as `thew`, as the engine's worker does.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parents[2]
    spec = importlib.util.spec_from_file_location("thew", root / "__init__.py", submodule_search_locations=[str(root)])
    assert spec and spec.loader
    sys.modules["thew"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("thew.addon.gameset.job").do_job(Path(sys.argv[-1]))
