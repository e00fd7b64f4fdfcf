"""Auto Setup's time and memory on the sample biped, subdivided to about half a million vertices."""

import resource
import time

import bpy

from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.guess import guess_plan
from thew.addon.rig.meshes import bound_meshes
from thew.addon.rig.reading import read_rig
from thew.addon.samples.scene import add_sample
from thew.cli.exiting import leave_process

VERTICES = 500_000


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = add_sample("biped")
    (skin,) = bound_meshes(armature)
    bpy.context.view_layer.objects.active = skin
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide(number_cuts=int((VERTICES / len(skin.data.vertices)) ** 0.5))
    bpy.ops.object.mode_set(mode="OBJECT")

    start = time.process_time()
    rig = read_rig(armature)
    read = time.process_time()
    creature = build_creature(rig, guess_plan(rig))
    end = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{len(rig.skins[0].vertices):,} vertices, {len(creature.legs)} legs, {creature.mass:.1f} kg")
    print(f"{end - start:.1f} CPU seconds, {read - start:.1f} of them reading; {peak:.2f} GB at most, Blender included")


if __name__ == "__main__":
    main()
    leave_process(0)
