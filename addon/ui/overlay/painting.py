"""Handing arrays to the GPU."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ....solver.mechanics.posing import Array

_VERTEX = """
void main()
{
    vec4 seen = modelView * vec4(pos, 1.0);
    place = seen.xyz;
    facing = (modelView * vec4(normal, 0.0)).xyz;
    tint = color;
    gl_Position = projection * seen;
}
"""
# A surface without normals is shaded by its facets.
_FRAGMENT = """
void main()
{
    vec3 facet = cross(dFdx(place), dFdy(place));
    vec3 n = normalize(dot(facing, facing) > 0.0 ? facing : facet);
    n = n.z < 0.0 ? -n : n;
    float lit = max(dot(n, vec3(-0.3, 0.5, 0.812)), 0.0);
    vec3 shaded = tint.rgb * (0.42 + 0.62 * lit) + 0.16 * pow(lit, 30.0);
    fragColor = vec4(pow(shaded, vec3(2.2)), tint.a);
}
"""
# Squeezes depth towards the eye. What lies under the skin then shows, and still hides what is behind itself.
_IN_FRONT = Matrix(((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0.25, -0.75), (0, 0, 0, 1)))


@functools.cache
def _surface_shader() -> gpu.types.GPUShader:
    between = gpu.types.GPUStageInterfaceInfo("thew_surface")
    between.smooth("VEC3", "place")
    between.smooth("VEC3", "facing")
    between.smooth("VEC4", "tint")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "modelView")
    info.push_constant("MAT4", "projection")
    info.vertex_in(0, "VEC3", "pos")
    info.vertex_in(1, "VEC3", "normal")
    info.vertex_in(2, "VEC4", "color")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "fragColor")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)


def release() -> None:
    _surface_shader.cache_clear()


def triangle_buffer(triangles: Array) -> gpu.types.GPUIndexBuf:
    return gpu.types.GPUIndexBuf(type="TRIS", seq=np.ascontiguousarray(triangles, np.int32))


def pair_buffer(pairs: Array) -> gpu.types.GPUIndexBuf:
    return gpu.types.GPUIndexBuf(type="LINES", seq=np.ascontiguousarray(pairs, np.int32))


def surface_batch(
    vertices: Array, normals: Array, colours: Array, triangles: gpu.types.GPUIndexBuf
) -> gpu.types.GPUBatch:
    return gpu.types.GPUBatch(type="TRIS", buf=_vertices(pos=vertices, normal=normals, color=colours), elem=triangles)


def line_batch(ends: Array, colours: Array, pairs: gpu.types.GPUIndexBuf | None = None) -> gpu.types.GPUBatch:
    indexed = {"elem": pairs} if pairs else {}
    return gpu.types.GPUBatch(type="LINES", buf=_vertices(pos=ends, color=colours), **indexed)


def flat_batch(corners: Array, colours: Array) -> gpu.types.GPUBatch:
    return gpu.types.GPUBatch(type="TRIS", buf=_vertices(pos=corners, color=colours))


def _vertices(**attributes: Array) -> gpu.types.GPUVertBuf:
    layout = gpu.types.GPUVertFormat()
    rows = {
        name: np.ascontiguousarray(each, np.float32).reshape(-1, each.shape[-1]) for name, each in attributes.items()
    }
    for name, each in rows.items():
        layout.attr_add(id=name, comp_type="F32", len=each.shape[1], fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(rows["pos"]))
    for name, each in rows.items():
        buffer.attr_fill(name, each)
    return buffer


@contextmanager
def placed(matrix: Matrix, in_front: bool) -> Iterator[None]:
    """Each nested use with `in_front` draws in front of the last."""
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.multiply_matrix(matrix)
        if in_front:
            gpu.matrix.load_projection_matrix(_IN_FRONT @ gpu.matrix.get_projection_matrix())
        gpu.state.blend_set("ALPHA")
        try:
            yield
        finally:
            gpu.state.blend_set("NONE")
            gpu.state.depth_test_set("NONE")
            gpu.state.depth_mask_set(False)


def draw_surface(batch: gpu.types.GPUBatch, see_through: bool = False) -> None:
    shader = _surface_shader()
    shader.bind()
    shader.uniform_float("modelView", gpu.matrix.get_model_view_matrix())
    shader.uniform_float("projection", gpu.matrix.get_projection_matrix())
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    if see_through:  # find the nearest layer first, so that only it is blended
        gpu.state.color_mask_set(False, False, False, False)
        batch.draw(shader)
        gpu.state.color_mask_set(True, True, True, True)
    else:  # a mirrored matrix turns the triangles over
        gpu.state.face_culling_set("FRONT" if gpu.matrix.get_model_view_matrix().is_negative else "BACK")
    batch.draw(shader)
    gpu.state.face_culling_set("NONE")


def draw_flat(batch: gpu.types.GPUBatch) -> None:
    gpu.state.depth_test_set("NONE")
    batch.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))


def draw_lines(batch: gpu.types.GPUBatch, width: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * pixel_size())
    gpu.state.depth_test_set("NONE")
    gpu.state.depth_mask_set(False)
    batch.draw(shader)


def draw_cutouts(texture: gpu.types.GPUTexture, corners: Array, in_texture: Array) -> None:
    """Triangles of a texture whose colours are multiplied by its opacity already."""
    shader = gpu.shader.from_builtin("IMAGE")
    shader.bind()
    shader.uniform_sampler("image", texture)
    gpu.state.blend_set("ALPHA_PREMULT")
    gpu.types.GPUBatch(type="TRIS", buf=_vertices(pos=corners, texCoord=in_texture)).draw(shader)
    gpu.state.blend_set("NONE")


def pixel_size() -> float:
    return bpy.context.preferences.system.ui_scale or 1.0  # zero where there is no window
