"""Opening a rig's file in this process, which replaces whatever Blender had open."""

from pathlib import Path

import bpy

from ...solver.errors import ThewError, matching
from ...solver.files.atomic import PathLike, is_same, require_readable
from ...solver.files.limits import RIG_MEGABYTES
from ...solver.files.suffixes import RIG_SUFFIXES
from ..silence import quiet
from .gltf import import_gltf
from .meshes import bound_meshes


def open_rig(path: PathLike, armature: str | None = None) -> bpy.types.Object:
    """Open or import the file, with its scripts off, and return its armature object."""
    source = Path(path)
    require_readable(source, RIG_MEGABYTES)
    if source.suffix.lower() not in RIG_SUFFIXES:
        raise ThewError(f"{source} is not a kind of rig that Thew opens; use {', '.join(RIG_SUFFIXES)}")
    if source.stat().st_size == 0:
        raise ThewError(f"{source} is empty")
    try:
        with quiet():
            _load(source.resolve())
            _find_moved_libraries(source.resolve())
    except RuntimeError as error:
        raise ThewError(f"cannot open {source}: {_cause(error, source)}") from None
    try:
        return find_armature(armature)
    except ThewError as error:
        raise ThewError(f"{source}: {error}") from None


def find_armature(name: str | None = None) -> bpy.types.Object:
    """The named armature of the scene, or else the one that moves the most skin."""
    armatures = {obj.name: obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE" and obj.data.bones}
    missing = missing_libraries()
    if missing and not any(bound_meshes(obj) for obj in armatures.values()):
        raise ThewError(
            f"the linked library {missing[0]} is missing; put it beside this file, or relocate it in Blender"
        )
    if not armatures:
        raise ThewError("there is no armature, and Thew needs one: add bones and parent or skin the parts to them")
    if name is not None:
        return armatures[matching("armature", name, armatures)]

    def importance(obj: bpy.types.Object) -> tuple[bool, bool, int, int]:
        vertices = sum(len(mesh.data.vertices) for mesh in bound_meshes(obj) if not mesh.hide_render)
        return vertices > 0, obj.library is None, vertices, len(obj.data.bones)

    return max(armatures.values(), key=importance)


def version_warning(path: PathLike) -> str:
    """About the rig that was just opened; "" unless it is from a newer Blender."""
    if Path(path).suffix.lower() != ".blend" or bpy.data.version[:2] <= bpy.app.version[:2]:
        return ""
    theirs, ours = (".".join(map(str, version[:2])) for version in (bpy.data.version, bpy.app.version))
    return (
        f"{path} was saved by Blender {theirs}, and Thew is running bpy {ours}, which leaves out whatever is newer "
        f"than itself. Use the add-on in Blender {theirs}, or install a newer bpy"
    )


def require_unharmed(rig: PathLike, output: PathLike) -> None:
    """Refuse to save the rig that was just opened over a file that would lose by it."""
    if any(is_same(bpy.path.abspath(library.filepath), output) for library in bpy.data.libraries):
        raise ThewError(f"{rig} links to {output}; choose another name for the result")
    if (warning := version_warning(rig)) and is_same(rig, output):
        raise ThewError(f"the rig is not replaced: {warning}")


def missing_libraries() -> list[str]:
    return [library.filepath for library in bpy.data.libraries if not Path(bpy.path.abspath(library.filepath)).exists()]


def _load(source: Path) -> None:
    suffix = source.suffix.lower()
    if suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(source), load_ui=False, use_scripts=False)
        return
    # Unlike factory settings, this leaves add-ons and their registered properties alone.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if suffix == ".fbx":
        result = bpy.ops.import_scene.fbx(filepath=str(source))
    elif suffix == ".bvh":
        result = bpy.ops.import_anim.bvh(filepath=str(source), use_fps_scale=True)
    else:
        result = import_gltf(source)
    if "FINISHED" not in result:
        raise RuntimeError("Blender's importer gave up on it")


def _find_moved_libraries(source: Path) -> None:
    """A project that was copied from another computer often has its libraries near by, under their old names."""
    missing = missing_libraries()
    for library in [each for each in bpy.data.libraries if each.filepath in missing]:
        parts = library.filepath.replace("\\", "/").split("/")
        places = (folder.joinpath(*parts[-depth:]) for folder in source.parents[:3] for depth in (1, 2))
        found = next((place for place in places if place.is_file() and place != source), None)
        if found:
            library.filepath = str(found)
            library.reload()


def _cause(error: RuntimeError, source: Path) -> str:
    text = str(error).strip()
    if "Traceback" in text or not text:
        return f"it is damaged, or is not a {source.suffix.lower()} file"
    return text.splitlines()[0].removeprefix("Error: ")


def enter_object_mode() -> None:
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
