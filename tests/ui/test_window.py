import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.ui_window import run_in_window
from thew.solver.body.creature_file import load_creature

TWO_PIXELS = 0.012  # m, generously, at the zoom that the session uses


def test_clicks_drags_undo_and_redo_export_exactly_those_changes(blender_executable, tmp_path):
    run_in_window(blender_executable, Path(__file__).with_name("window_session.py"), tmp_path)
    done = json.loads((tmp_path / "done.json").read_text())
    texts = {name: (tmp_path / f"{name}.json").read_text() for name in ("before", "undone", "edited", "redone")}
    assert texts["before"] == texts["undone"]
    assert texts["edited"] == texts["redone"]
    assert done["counts"] == [2, 2, 1, 1, 0]

    before, after = (load_creature(tmp_path / f"{name}.json") for name in ("before", "redone"))
    left, right = after.muscles[-2:]
    assert [point.body for point in left.path] == [done["thigh"], done["thigh"], done["shin"]]
    places = np.array([point.position for point in left.path])
    assert places[:, 1:] == pytest.approx(np.array(done["points"])[:, 1:], abs=TWO_PIXELS)
    assert (
        places[:, 0] > np.array(done["points"])[:, 0] + [-TWO_PIXELS, 0.02, 0.02]
    ).all()  # on the skin, not the bone
    assert np.array([point.position for point in right.path]) == pytest.approx(places * (1, -1, 1), abs=1e-4)

    shins = next(pair for pair in before.mirror_bodies if done["shin"] in pair)
    bodies = []
    for old, new in zip(before.bodies, after.bodies, strict=True):
        if old.name in shins:
            assert new.inertia == pytest.approx(np.multiply(old.inertia, 7.5 / old.mass), abs=1e-5)
            old = replace(old, mass=7.5, inertia=new.inertia)
        bodies.append(old)
    assert after == replace(
        before,
        bodies=tuple(bodies),
        muscles=(*before.muscles, left, right),
        mirror_muscles=(*before.mirror_muscles, (left.name, right.name)),
    )
