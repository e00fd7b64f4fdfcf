"""The muscle shapes on the sample biped, subdivided: the time and memory to make them, and their cost in playback.

`python benchmarks/skin.py TAKE VERTICES`, with a take of the sample biped.
Each size needs a process of its own, for its peak of memory.
"""

import resource
import sys
import time

import bpy
import numpy as np

from thew.addon.bake.baking import bake_take
from thew.addon.bake.installing import Changes
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.meshes import bound_meshes
from thew.addon.samples.scene import add_sample
from thew.addon.skin.fleshing import add_shapes, musculature_of
from thew.cli.exiting import leave_process
from thew.solver.take import load_take

FRAMES = 16


def subdivided(skin: bpy.types.Object, vertices: int) -> None:
    bpy.context.view_layer.objects.active = skin
    cuts = round((vertices / len(skin.data.vertices)) ** 0.5) - 1
    if cuts > 0:
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.subdivide(number_cuts=cuts)
        bpy.ops.object.mode_set(mode="OBJECT")


def gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def frame_seconds(skin: bpy.types.Object) -> float:
    """The median CPU time to evaluate a frame and its normals, which drawing needs."""
    times = []
    for frame in range(1, FRAMES + 1):
        start = time.process_time()
        bpy.context.scene.frame_set(frame)
        assert skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertex_normals[0]
        times.append(time.process_time() - start)
    return float(np.median(times))


def main(take_path: str, vertices: int) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    armature, take = add_sample("biped"), load_take(take_path)
    (skin,) = bound_meshes(armature)
    subdivided(skin, vertices)
    print(f"{len(skin.data.vertices):,} vertices")
    if vertices < 100_000:
        bake_take(armature, take, BakeOptions(begin=2, end=2.7))
        plain = frame_seconds(skin)
    before, start = gigabytes(), time.process_time()
    with Changes() as changes:
        count = add_shapes(changes, armature, musculature_of(armature, take.creature))[0]
        changes.pop_all()
    print(f"{count} shapes in {time.process_time() - start:.1f} CPU seconds")
    print(f"{gigabytes():.2f} GB at most, and {before:.2f} GB before")
    if vertices < 100_000:
        bake_take(armature, take, BakeOptions(begin=2, end=2.7, muscles="skin"))
        shaped = frame_seconds(skin)
        print(f"A frame: {1e3 * plain:.1f} CPU ms plain, {1e3 * shaped:.1f} shaped, {plain / shaped:.2f} of the rate")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
    sys.stdout.flush()
    leave_process(0)
