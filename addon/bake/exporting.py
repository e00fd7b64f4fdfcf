"""A bake for a .glb or .fbx: prepare the scene, bake, write, and measure what was written."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...solver.errors import ThewError, listed
from ...solver.files.atomic import replacing
from ...solver.take import Take
from ..rig.actions import is_usable
from ..silence import quiet
from .actions import fcurves_of, value_range
from .baking import bake_and_measure
from .game_files import name_as_no_bone, read_back, select_only, write_fbx, write_glb
from .game_scene import apply_mirrors, apply_modifiers, members, set_free, start_at_zero
from .glb import Glb, read_glb
from .options import NOTICEABLE, BakeOptions, BakeReport
from .skin import MANY_BONES
from .steps import Progress, finish


def bake_game_file(
    rig: Path,
    obj: bpy.types.Object,
    take: Take,
    output: Path,
    options: BakeOptions,
    progress: Progress,
    fps: float | None,
) -> BakeReport:
    scene, suffix = bpy.context.scene, output.suffix.lower()
    in_place = output.exists() and output.samefile(rig)
    same_skeleton = rig.suffix.lower().replace(".gltf", ".glb") == suffix  # engines find bones by their whole path
    rate = max(round(fps or scene.render.fps / scene.render.fps_base), 1)  # exporters and importers disagree on 29.97
    scene.render.fps, scene.render.fps_base, scene.render.frame_map_old, scene.render.frame_map_new = rate, 1, 100, 100
    if options.start_frame is None:
        start_at_zero(scene)
    scene.frame_set(options.start_frame or 0)
    if not same_skeleton:
        set_free(obj)
    # A game file holds no controls, only what they did, on every frame.
    muscles = "none" if options.muscles == "properties" else options.muscles
    plain = replace(options, onto="deform", keys="all", tolerance=0.0, start_frame=scene.frame_current, muscles=muscles)
    lost = apply_mirrors(obj) if muscles == "skin" else []
    report, measured = finish(bake_and_measure(obj, take, plain, scene, for_export=True), progress)
    with replacing(output) as partial, quiet():
        extras = (extra for part in measured.parts for extra in part.extras)
        lost += [extra for extra in extras if (extra, suffix) != (MANY_BONES, ".fbx")] + apply_modifiers(obj)
        warnings = [
            *ignored_options(suffix, options, fps, rate),
            *(_left_out(obj, suffix, options, report) if in_place else ()),
        ]
        scene.name = report.action  # the exporters name the clip after the scene
        scene.frame_start, scene.frame_end = report.first_frame, report.last_frame
        scene.frame_set(report.first_frame)
        chosen = members(obj) | {bpy.data.objects[name] for name in report.grounds}
        for each in list(chosen) if same_skeleton else ():
            while each := each.parent:
                chosen.add(each)
        select_only(set(scene.objects) if in_place and suffix == ".fbx" else chosen)
        if suffix == ".fbx":
            if not same_skeleton and options.root_motion != "object":
                name_as_no_bone(obj)
            write_fbx(partial.resolve(), obj, older_clips=in_place)
        else:
            write_glb(partial.resolve())
        whole = _with_clip(rig, partial) if in_place and suffix == ".glb" else None
        before = report.error
        seconds = (measured.frames - report.first_frame) / rate
        report = measured.as_shown_by(read_back(partial.resolve(), seconds)).added_to(report)
        if whole:
            if report.error > before + NOTICEABLE:
                raise ThewError(f"the new clip does not fit the nodes of {rig}; choose another name for the result")
            whole.save(partial)
    lost += ["the muscles' colours"] * (options.muscles == "meshes") + ["changes of ground"] * (len(report.grounds) > 1)
    notes = [f"A {suffix} file cannot hold {', '.join(dict.fromkeys(lost))}"] * bool(lost)
    return replace(report, notes=(*report.notes, *notes), warnings=(*report.warnings, *warnings))


def ignored_options(suffix: str, options: BakeOptions, fps: float | None, rate: int) -> Iterator[str]:
    if options.muscles == "properties":
        yield f"A {suffix} file cannot hold keyed properties, so it has no muscles; bake to a .blend, or bake meshes"
    if options.keys == "poses":
        yield f"A {suffix} file gets a key on every frame, and not key poses; bake to a .blend for those"
    elif options.tolerance:
        yield f"A {suffix} file gets a key on every frame, so the tolerance removed none"
    if fps not in (None, rate):
        yield f"A {suffix} file gets a whole frame rate: {rate}, and not {fps:g}"


def _left_out(armature: bpy.types.Object, suffix: str, options: BakeOptions, report: BakeReport) -> Iterator[str]:
    """Of a file that replaces the rig's own."""
    if suffix == ".glb" and (report.grounds or options.muscles in ("meshes", "skin")):
        yield "The rig's own .glb gains only the clip, and no ground or muscles"
    others = [action for action in bpy.data.actions if suffix == ".fbx" and not is_usable(action, armature)]
    if names := [each.name for each in others if any(np.ptp(value_range(curve)) > 1e-3 for curve in fcurves_of(each))]:
        yield f"Only the armature's clips are written again, and not {listed(names)}"


def _with_clip(rig: Path, exported: Path) -> Glb:
    """The rig's file with the exported clip. `exported` becomes the same without the older clips, to be read back."""
    try:
        whole = read_glb(rig)
        whole.add_clip(read_glb(exported))
    except ThewError as error:
        raise ThewError(f"cannot add a clip to {rig}: {error}; choose another name for the result") from None
    replace(whole, document=whole.document | {"animations": whole.document["animations"][-1:]}).save(exported)
    return whole
