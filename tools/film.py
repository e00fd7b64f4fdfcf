"""Film the skin in a baked .blend as an animated GIF: `python tools/film.py baked.blend out.gif`.

It renders with Workbench, which needs no screen but does need OpenGL (on Linux, EGL and Mesa will do).
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image
from rich.progress import track

from thew.addon.rig.meshes import bound_meshes
from thew.addon.rig.opening import open_rig
from thew.addon.silence import quiet
from thew.cli.exiting import leave_process
from thew.solver.errors import ThewError
from thew.solver.mechanics.posing import Array
from thew.training.pictures.gif import FRAME_RATE, save_gif, steadied

TILES = (1.0, 1.0, 0.96, 1.0), (0.8, 0.81, 0.8, 1.0)
AZIMUTH, ELEVATION = math.radians(58), math.radians(16)  # from the direction of travel


def film(blend: Path, gif: Path, start: float, seconds: float, width: int) -> None:
    armature = open_rig(blend)
    meshes, scene = bound_meshes(armature), bpy.context.scene
    action = armature.animation_data and armature.animation_data.action
    first, last = action.frame_range if action else (scene.frame_start, scene.frame_end)
    rate = scene.render.fps / scene.render.fps_base
    length = (last - first) / rate
    start = max(0.0, min(start, length - seconds))
    frames = first + rate * np.arange(start, min(start + seconds, length), 1 / FRAME_RATE)

    floor = _skin_at(meshes, first)[:, 2].min()
    skins = np.array([_skin_at(meshes, frame) for frame in frames])
    height = skins[:, :, 2].max() - floor
    path = steadied(skins.mean(1) * (1, 1, 0), FRAME_RATE // 2) + np.array([0, 0, floor])
    travel = path[-1] - path[0]
    heading = math.atan2(travel[1], travel[0]) if np.linalg.norm(travel) > 0.3 * height else -math.pi / 2

    for thing in scene.objects:
        thing.hide_render |= thing not in meshes
    _add_floor(path, height)
    camera, offset = _add_camera(heading - AZIMUTH, (skins - path[:, None]).reshape(-1, 3), width / (width * 2 // 3))
    images = []
    with tempfile.TemporaryDirectory() as scratch:
        _set_look(Path(scratch, "frame.bmp"), width, painted=all(mesh.data.color_attributes for mesh in meshes))
        for frame, target in track(list(zip(frames, path, strict=True)), "Filming", transient=True):
            scene.frame_set(int(frame), subframe=frame % 1)
            camera.location = target + offset
            with quiet():
                bpy.ops.render.render(write_still=True)
            with Image.open(scene.render.filepath) as image:
                images.append(image.convert("RGB").reduce(2))
    save_gif(images, gif, FRAME_RATE, colours=128)


def _skin_at(meshes: list[bpy.types.Object], frame: float) -> Array:
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    parts = []
    for mesh in meshes:
        posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points, world = np.empty(3 * len(posed.data.vertices), np.float32), np.array(posed.matrix_world)
        posed.data.vertices.foreach_get("co", points)
        parts.append(points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
    return np.concatenate(parts)


def _add_floor(path: Array, height: float) -> None:
    low, high = path.min(0) - 8 * height, path.max(0) + 8 * height
    xs, ys = (np.arange(low[axis], high[axis], height / 2) for axis in (0, 1))
    tiles = [(i, j) for i in range(len(xs) - 1) for j in range(len(ys) - 1)]
    quads = [[a * len(ys) + b for a, b in ((i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1))] for i, j in tiles]
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata([(x, y, path[0, 2]) for x in xs for y in ys], [], quads)
    for colour in TILES:
        mesh.materials.append(bpy.data.materials.new("Tile"))
        mesh.materials[-1].diffuse_color = colour
    shades = [(i + j) % 2 for i, j in tiles]
    mesh.polygons.foreach_set("material_index", shades)
    paint = mesh.color_attributes.active_color = mesh.color_attributes.new("Tile", "FLOAT_COLOR", "CORNER")
    paint.data.foreach_set("color", np.array(TILES)[np.repeat(shades, 4)].ravel())
    floor = bpy.data.objects.new("Floor", mesh)
    floor.display.show_shadows = False
    bpy.context.scene.collection.objects.link(floor)


def _add_camera(azimuth: float, points: Array, aspect: float) -> tuple[bpy.types.Object, Array]:
    """A camera that sees all the points, and where to put it."""
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.context.scene.collection.objects.link(camera)
    bpy.context.scene.camera = camera
    turn = Vector((math.cos(azimuth), math.sin(azimuth), math.tan(ELEVATION))).to_track_quat("Z", "Y")
    camera.rotation_euler = turn.to_euler()
    axes = np.array(turn.to_matrix())
    low, high = (points @ axes).min(0), (points @ axes).max(0)
    span = 1.25 * max(high[0] - low[0], aspect * (high[1] - low[1]))
    camera.data.type, camera.data.ortho_scale = "ORTHO", span
    camera.data.clip_start, camera.data.clip_end = span / 10, 20 * span
    return camera, axes @ ((low + high) / 2 + np.array([0, 0, 5 * span]))


def _set_look(frame_file: Path, width: int, painted: bool) -> None:
    scene = bpy.context.scene
    render, shading = scene.render, scene.display.shading
    render.engine, render.filepath, render.dither_intensity = "BLENDER_WORKBENCH", str(frame_file), 0
    render.image_settings.file_format = "BMP"
    # In software, twice the size without antialiasing is quicker than several samples a pixel.
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, width * 2 // 3, 200
    scene.display.render_aa = "OFF"
    scene.display.light_direction = (0.2, 0.94, 0.28)  # Y is up here
    scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", 1.0
    shading.color_type = "VERTEX" if painted else "TEXTURE"
    shading.show_shadows, shading.shadow_intensity = True, 0.4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blend", type=Path)
    parser.add_argument("gif", type=Path)
    parser.add_argument("--start", type=float, default=2.0, help="seconds to skip (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=4.0, help="(default: %(default)s)")
    parser.add_argument("--width", type=int, default=480, help="pixels (default: %(default)s)")
    try:
        film(**vars(parser.parse_args()))
    except ThewError as error:
        print(error, file=sys.stderr)
        leave_process(1)
    leave_process(0)


if __name__ == "__main__":
    main()
