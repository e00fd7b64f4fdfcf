"""Rigs of boxes, built in code, and the ways in which real rigs differ from them. All face -Y."""

from dataclasses import replace

import numpy as np

from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.geometry import orthogonal, transformed
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.rig_data import RigData, Skin
from thew.solver.mechanics.posing import rotation_about, unit

BOX_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
_BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
BOX_TRIANGLES = np.array([triangle for a, b, c, d in _BOX_FACES for triangle in ((a, b, c), (a, c, d))])


def bone_matrix(head, tail):
    along = unit(np.subtract(tail, head)) if not np.allclose(head, tail) else np.eye(3)[2]
    side = orthogonal(along, np.eye(3)[0])
    matrix = np.eye(4)
    matrix[:3] = np.c_[side, along, np.cross(side, along), head]
    return matrix


def rigid_skin(name, bone, vertices, triangles=BOX_TRIANGLES, **flags):
    count = len(vertices)
    return Skin(name, np.array(vertices, float), triangles, np.full((count, 1), bone), np.ones((count, 1)), **flags)


def box(bone, centre, sides, name="box", **flags):
    return rigid_skin(name, bone, BOX_CORNERS * sides / 2 + centre, **flags)


def sphere(bone, centre, radius, rings=48):
    down, about = np.meshgrid(np.linspace(0, np.pi, rings + 1), np.arange(2 * rings) * np.pi / rings, indexing="ij")
    points = np.stack([np.sin(down) * np.cos(about), np.sin(down) * np.sin(about), np.cos(down)], axis=2)
    grid = np.arange(down.size).reshape(down.shape)
    a, b, c, d = grid[:-1], grid[1:], np.roll(grid, -1, 1)[1:], np.roll(grid, -1, 1)[:-1]
    triangles = np.r_[np.stack([a, b, c], 2).reshape(-1, 3), np.stack([a, c, d], 2).reshape(-1, 3)]
    return rigid_skin("sphere", bone, points.reshape(-1, 3) * radius + centre, triangles)


def joined(skins, name="Skin"):
    firsts = np.cumsum([0, *(len(skin.vertices) for skin in skins)])
    return Skin(
        name,
        np.concatenate([skin.vertices for skin in skins]),
        np.concatenate([skin.triangles + first for skin, first in zip(skins, firsts, strict=False)]),
        np.concatenate([skin.bones for skin in skins]),
        np.concatenate([skin.weights for skin in skins]),
    )


def rig_of(rows):
    """From {name: (parent, head, tail, thickness)}. A name ending in .L gets a twin; no thickness, no skin."""
    both = {}
    for name, (parent, head, tail, thickness) in rows.items():
        both[name] = (parent, np.array(head, float), np.array(tail, float), thickness)
        if name.endswith(".L"):
            flipped = (np.multiply(end, [-1, 1, 1]) for end in (head, tail))
            both[name[:-1] + "R"] = (parent and parent.replace(".L", ".R"), *flipped, thickness)
    names, boxes = list(both), []
    rest = np.array([bone_matrix(head, tail) for _, head, tail, _ in both.values()])
    lengths = np.array([max(np.linalg.norm(tail - head), 1e-6) for _, head, tail, _ in both.values()])
    for bone, (_, _, _, thickness) in enumerate(both.values()):
        if thickness:
            wide, deep = np.broadcast_to(thickness, 2)
            corners = BOX_CORNERS * [wide / 2, lengths[bone] / 2, deep / 2] + [0, lengths[bone] / 2, 0]
            boxes.append(rigid_skin("", bone, transformed(rest[bone], corners)))
    parents = np.array([names.index(parent) if parent else -1 for parent, *_ in both.values()])
    return RigData("Rig", tuple(names), parents, rest, lengths, (joined(boxes),) if boxes else ())


BIPED = {
    "hips": (None, (0, 0, 0.9), (0, 0, 1.15), (0.32, 0.2)),
    "chest": ("hips", (0, 0, 1.15), (0, 0, 1.5), (0.34, 0.2)),
    "head": ("chest", (0, 0, 1.5), (0, 0, 1.8), 0.17),
    "arm.L": ("chest", (0.19, 0, 1.43), (0.48, 0, 1.43), 0.08),
    "forearm.L": ("arm.L", (0.48, 0, 1.43), (0.74, 0, 1.43), 0.07),
    "hand.L": ("forearm.L", (0.74, 0, 1.43), (0.86, 0, 1.43), 0.06),
    "thigh.L": ("hips", (0.1, 0, 0.92), (0.1, 0, 0.5), 0.13),
    "shin.L": ("thigh.L", (0.1, 0, 0.5), (0.1, 0, 0.08), 0.1),
    "foot.L": ("shin.L", (0.1, 0.03, 0.04), (0.1, -0.2, 0.04), (0.1, 0.08)),
}
QUADRUPED = {
    "hips": (None, (0, 0.4, 0.6), (0, 0.1, 0.6), 0.22),
    "back": ("hips", (0, 0.1, 0.6), (0, -0.1, 0.6), 0.22),
    "chest": ("back", (0, -0.1, 0.6), (0, -0.4, 0.6), 0.24),
    "neck": ("chest", (0, -0.4, 0.63), (0, -0.52, 0.78), 0.12),
    "head": ("neck", (0, -0.52, 0.78), (0, -0.75, 0.78), 0.14),
    "tail1": ("hips", (0, 0.4, 0.63), (0, 0.6, 0.58), 0.05),
    "tail2": ("tail1", (0, 0.6, 0.58), (0, 0.8, 0.5), 0.04),
    "thigh.L": ("hips", (0.1, 0.3, 0.56), (0.1, 0.22, 0.36), 0.08),
    "shin.L": ("thigh.L", (0.1, 0.22, 0.36), (0.1, 0.35, 0.18), 0.06),
    "hock.L": ("shin.L", (0.1, 0.35, 0.18), (0.1, 0.32, 0.004), 0.05),
    "arm.L": ("chest", (0.1, -0.3, 0.56), (0.1, -0.25, 0.34), 0.08),
    "forearm.L": ("arm.L", (0.1, -0.25, 0.34), (0.1, -0.3, 0.14), 0.06),
    "paw.L": ("forearm.L", (0.1, -0.3, 0.14), (0.1, -0.323, 0.004), 0.05),
}


def spider_rows(pairs):
    rows = {
        "body": (None, (0, 0.2, 0.2), (0, -0.2, 0.2), (0.2, 0.14)),
        "head": ("body", (0, -0.2, 0.2), (0, -0.36, 0.22), 0.11),
        "fang.L": ("head", (0.03, -0.34, 0.17), (0.03, -0.38, 0.01), 0.02),
        "abdomen": ("body", (0, 0.2, 0.2), (0, 0.5, 0.2), 0.2),
    }
    for leg, along in enumerate(np.linspace(-1, 1, pairs)):
        out = np.array([np.cos(0.9 * along), np.sin(0.9 * along), 0])
        hip = np.array([0.1, 0.16 * along, 0.2])
        joints = [hip, hip + 0.25 * out + [0, 0, 0.2], hip + 0.55 * out + [0, 0, 0.1], hip + 0.75 * out - [0, 0, 0.2]]
        for part in range(3):
            parent = f"leg{leg}{part - 1}.L" if part else "body"
            rows[f"leg{leg}{part}.L"] = (parent, joints[part], joints[part + 1], 0.04)
    return rows


def snake_rows(count=14):
    """The chain starts at the head, and tapers."""
    return {
        f"s{i}": (f"s{i - 1}" if i else None, (0, 0.2 * i, 0.06), (0, 0.2 * (i + 1), 0.06), 0.12 - 0.006 * i)
        for i in range(count)
    }


def reparented(rows, **parents):
    """Keys use `_L` for `.L`. New parents must come earlier in the rows."""
    parents = {name.replace("_L", ".L"): parent for name, parent in parents.items()}
    return {name: (parents.get(name, row[0]), *row[1:]) for name, row in rows.items()}


def with_world(rig, matrix):
    """The same rig in the world, but with this unapplied object transform."""
    inverse = np.linalg.inv(matrix)
    heads, tails = transformed(inverse, rig.heads), transformed(inverse, rig.tails)
    order = slice(None, None, 1 if np.linalg.det(matrix) > 0 else -1)
    skins = (replace(s, vertices=transformed(inverse, s.vertices), triangles=s.triangles[:, order]) for s in rig.skins)
    return replace(
        rig,
        rest=np.array([bone_matrix(head, head + unit(tail - head)) for head, tail in zip(heads, tails, strict=True)]),
        lengths=np.linalg.norm(tails - heads, axis=1),
        skins=tuple(skins),
        action_poses=(),
        idle_poses=None,
        world_from_armature=rig.world_from_armature @ matrix,
    )


def moved(rig, scale=1.0, turn=0.0, offset=(0, 0, 0)):
    """The object transformed in the world; `turn` is about Z."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation_about((0, 0, 1), turn) * scale, offset
    return replace(rig, world_from_armature=matrix @ rig.world_from_armature)


def rolled(rig, seed=0):
    rolls = np.tile(np.eye(4), (len(rig.rest), 1, 1))
    rolls[:, :3, :3] = [rotation_about((0, 1, 0), a) for a in np.random.default_rng(seed).uniform(-3, 3, len(rolls))]
    idle, actions = rig.idle_poses, tuple(poses @ rolls for poses in rig.action_poses)
    return replace(rig, rest=rig.rest @ rolls, action_poses=actions, idle_poses=None if idle is None else idle @ rolls)


def renamed(rig):
    return replace(rig, bone_names=tuple(f"Bone.{len(rig.parents) - i:03}" for i in range(len(rig.parents))))


def set_up(rig, height=None, keep=None):
    return build_creature(rig, guess_plan(rig, height, keep))


def body(creature, name):
    return creature.bodies[creature.body_index[name]]


def to_blender(rig):
    """The rig as an armature object with its meshes, in the open scene."""
    import bpy
    from mathutils import Matrix

    armature = bpy.data.objects.new(rig.name, bpy.data.armatures.new(rig.name))
    bpy.context.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [armature.data.edit_bones.new(name) for name in rig.bone_names]
    for bone, parent, head, tail, rest in zip(bones, rig.parents, rig.heads, rig.tails, rig.rest, strict=True):
        bone.head, bone.tail, bone.parent = head, tail, bones[parent] if parent >= 0 else None
        bone.align_roll(rest[:3, 2])
    bpy.ops.object.mode_set(mode="OBJECT")
    for skin in rig.skins:
        obj = bpy.data.objects.new(skin.name, bpy.data.meshes.new(skin.name))
        obj.data.from_pydata(skin.vertices.tolist(), [], skin.triangles.tolist())
        bpy.context.collection.objects.link(obj)
        obj.parent = armature
        if skin.rigid:
            obj.parent_type, obj.parent_bone = "BONE", rig.bone_names[skin.bones[0, 0]]
            bpy.context.view_layer.update()
            obj.matrix_world = Matrix.Identity(4)
            continue
        obj.modifiers.new("Armature", "ARMATURE").object = armature
        for bone in np.unique(skin.bones):
            group = obj.vertex_groups.new(name=rig.bone_names[bone])
            for vertex, slot in np.argwhere((skin.bones == bone) & (skin.weights > 0)):
                group.add([int(vertex)], float(skin.weights[vertex, slot]), "REPLACE")
    bpy.context.view_layer.update()
    return armature


def in_parts(rig):
    """Each box a mesh of its own, parented to its bone."""
    (skin,) = rig.skins
    boxes = zip(skin.bones[::8, 0], skin.vertices.reshape(-1, 8, 3), strict=True)
    return replace(rig, skins=tuple(rigid_skin(f"{rig.bone_names[b]} part", b, v, rigid=True) for b, v in boxes))
