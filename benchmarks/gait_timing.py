"""Whether a person's joints move at the right moments: `python benchmarks/gait_timing.py CAPTURE BAKE... [--plot PNG]`.

Each curve over the mean stride is correlated with the capture's. Strides are cut by judge_gait.py, which must lie
beside the script that THEW_JUDGE names, and are not shifted to fit.
"""

import argparse
import os
import runpy
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from thew.cli.exiting import leave_process
from thew.solver.mechanics.interpolation import interpolated
from thew.solver.mechanics.posing import Array

POINTS = 50


def mean_stride(path: str) -> dict[str, Array]:
    """In degrees, for the left side."""
    judge, strides = runpy.run_path(str(Path(os.environ["THEW_JUDGE"]).with_name("judge_gait.py"))), []
    for stride in judge["strides_of"](judge["sample"](path)):
        at, swing = stride.places, judge["swing"]
        foot = judge["pitch"](stride.turns["foot"], judge["mid_stance"](at["foot"]))
        curves = {
            "hip": swing(at["hip"], at["knee"])[:, 0],
            "knee": judge["bend"](at["hip"], at["knee"], at["foot"])[:, 0],
            "ankle": (foot - swing(at["knee"], at["foot"]))[:, 0],
            **dict(zip(("pelvis turn", "pelvis roll"), judge["yaw_and_roll"](at["hip"]), strict=True)),
            "arm": swing(at["shoulder"], at["elbow"])[:, 0],
        }
        strides.append([interpolated(each, np.linspace(0, len(each) - 1, POINTS)) for each in curves.values()])
    return dict(zip(curves, np.mean(strides, 0), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--plot", type=Path)
    args, figure = parser.parse_args(), Figure((15, 3), layout="constrained")
    captured, *baked = strides = [mean_stride(each) for each in args.files]
    for path, own in zip(args.files[1:], baked, strict=True):
        found = {name: np.corrcoef(own[name], captured[name])[0, 1] for name in captured}
        print(f"{path}: mean {np.mean([*found.values()]):.2f};", *(f"{name} {r:.2f};" for name, r in found.items()))
    for axes, name in zip(figure.subplots(1, len(captured)), captured, strict=True):
        for own in strides:
            axes.plot(own[name], "k--" if own is captured else "-")
        axes.set_title(name)
    if args.plot:
        figure.savefig(args.plot)
    leave_process(0)
