"""Kinds of creature that are easy to misread, as rows for `rig_of`, and the skins that make them so."""

from dataclasses import replace

import numpy as np

from support.anatomy_rigs import BIPED, QUADRUPED, box, joined, rig_of
from thew.addon.anatomy.geometry import segment_distance, turn_about
from thew.addon.anatomy.rig_data import Skin


def blended(rig, skin=None, only=None):
    """The boxes divided finely, with weights that fall off with the distance from each bone, as automatic ones do."""
    skin = skin or rig.skins[0]
    corners = skin.vertices[skin.triangles]
    for _ in range(2):
        a, b, c = corners.swapaxes(0, 1)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        corners = np.concatenate([np.stack(t, 1) for t in ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))])
    vertices = corners.reshape(-1, 3)
    used = np.unique(skin.bones) if only is None else np.array([rig.bone_index[name] for name in only])
    pulls = np.stack([(segment_distance(vertices, rig.heads[b], rig.tails[b]) + 1e-3) ** -4 for b in used], 1)
    owners = np.repeat(np.tile(skin.bones[skin.triangles[:, 0], 0], 16), 3)
    pulls = pulls / pulls.sum(1, keepdims=True) + 0.5 * (owners[:, None] == used)
    strongest = np.argsort(-pulls, axis=1)[:, :4]
    triangles = np.arange(len(vertices)).reshape(-1, 3)
    return Skin(skin.name, vertices, triangles, used[strongest], np.take_along_axis(pulls, strongest, 1))


def soft_rig_of(rows):
    rig = rig_of(rows)
    return replace(rig, skins=(blended(rig),))


MANNEQUIN = {
    "Hips": (None, (0, 0, 1.04), (0, 0, 1.14), (0.3, 0.2)),
    "Spine": ("Hips", (0, 0, 1.14), (0, 0, 1.24), (0.24, 0.17)),
    "Spine1": ("Spine", (0, 0, 1.24), (0, 0, 1.33), (0.28, 0.2)),
    "Spine2": ("Spine1", (0, 0, 1.33), (0, 0, 1.5), (0.06, 0.06)),
    "Neck": ("Spine2", (0, 0, 1.5), (0, 0, 1.6), 0.09),
    "Head": ("Neck", (0, 0, 1.6), (0, 0, 1.8), 0.17),
    "Shoulder.L": ("Spine2", (0.1, 0, 1.44), (0.18, 0, 1.43), 0.08),
    "Arm.L": ("Shoulder.L", (0.18, 0, 1.43), (0.46, 0, 1.43), 0.08),
    "ForeArm.L": ("Arm.L", (0.46, 0, 1.43), (0.72, 0, 1.43), 0.07),
    "Hand.L": ("ForeArm.L", (0.72, 0, 1.43), (0.86, 0, 1.43), 0.05),
    "UpLeg.L": ("Hips", (0.09, 0, 0.98), (0.09, -0.01, 0.53), 0.13),
    "Leg.L": ("UpLeg.L", (0.09, -0.01, 0.53), (0.09, 0.02, 0.08), 0.1),
    "Foot.L": ("Leg.L", (0.09, 0.04, 0.04), (0.09, -0.12, 0.04), (0.1, 0.08)),
    "ToeBase.L": ("Foot.L", (0.09, -0.12, 0.02), (0.09, -0.2, 0.02), (0.1, 0.04)),
}


def mannequin():
    """An inner mesh of joints, and over it a shell whose chest plate is weighted to the middle of the spine."""
    rig = rig_of(MANNEQUIN)
    plate = box(0, (0, 0, 1.35), (0.34, 0.24, 0.28), "Surface")
    shell = blended(rig, plate, only=("Spine1", "Shoulder.L", "Shoulder.R"))
    askew = rig.rest @ turn_about(np.zeros(3), np.eye(3)[0], np.pi / 2)  # as glTF leaves the bones' tails
    return replace(rig, rest=askew, skins=(replace(rig.skins[0], name="Joints"), shell))


HIPPO = {
    "hips": (None, (0, 0.85, 1.0), (0, 0.7, 1.02), 0.4),
    "back": ("hips", (0, 0.7, 1.02), (0, 0, 1.0), 0.9),
    "chest": ("back", (0, 0, 1.0), (0, -0.6, 0.95), (0.9, 1.0)),
    "neck": ("chest", (0, -0.6, 0.85), (0, -0.68, 0.78), 0.5),
    "head": ("neck", (0, -0.68, 0.78), (0, -0.86, 0.42), 0.36),
    "tail": ("hips", (0, 0.9, 1.05), (0, 1.1, 0.75), 0.07),
    "thigh.L": ("hips", (0.3, 0.6, 0.85), (0.3, 0.52, 0.5), 0.3),
    "shin.L": ("thigh.L", (0.3, 0.52, 0.5), (0.3, 0.62, 0.2), 0.22),
    "foot.L": ("shin.L", (0.3, 0.62, 0.2), (0.3, 0.62, 0), 0.22),
    "arm.L": ("chest", (0.3, -0.55, 0.8), (0.3, -0.47, 0.48), 0.28),
    "forearm.L": ("arm.L", (0.3, -0.47, 0.48), (0.3, -0.52, 0.2), 0.22),
    "paw.L": ("forearm.L", (0.3, -0.52, 0.2), (0.3, -0.52, 0), 0.22),
}


def hippo():
    """Its hump reaches as far forwards as its nose."""
    rig = rig_of(HIPPO)
    hump = box(rig.bone_index["chest"], (0, -0.78, 1.3), (0.6, 0.5, 0.4))
    return replace(rig, skins=(joined([rig.skins[0], hump]),))


FROG = {
    "hips": (None, (0, 0.3, 0.14), (0, 0, 0.22), (0.26, 0.2)),
    "chest": ("hips", (0, 0, 0.22), (0, -0.2, 0.28), (0.3, 0.22)),
    "head": ("chest", (0, -0.2, 0.28), (0, -0.45, 0.33), (0.28, 0.16)),
    "thigh.L": ("hips", (0.08, 0.28, 0.12), (0.3, -0.02, 0.13), 0.11),
    "shin.L": ("thigh.L", (0.3, -0.02, 0.13), (0.2, 0.33, 0.05), 0.07),
    "foot.L": ("shin.L", (0.2, 0.33, 0.05), (0.32, 0.14, 0.02), 0.04),
    "toes.L": ("foot.L", (0.32, 0.14, 0.015), (0.42, -0.05, 0.015), (0.1, 0.03)),
    "arm.L": ("chest", (0.14, -0.15, 0.24), (0.22, -0.1, 0.13), 0.06),
    "forearm.L": ("arm.L", (0.22, -0.1, 0.13), (0.18, -0.2, 0.03), 0.05),
    "hand.L": ("forearm.L", (0.18, -0.2, 0.015), (0.16, -0.3, 0.015), (0.07, 0.03)),
}
RABBIT = {
    "hips": (None, (0, 0.25, 0.2), (0, 0.02, 0.32), 0.26),
    "chest": ("hips", (0, 0.02, 0.32), (0, -0.16, 0.4), 0.22),
    "head": ("chest", (0, -0.16, 0.45), (0, -0.38, 0.48), 0.16),
    "ear.L": ("head", (0.04, -0.18, 0.53), (0.08, -0.1, 0.8), (0.06, 0.02)),
    "tail": ("hips", (0, 0.3, 0.16), (0, 0.4, 0.2), 0.08),
    "thigh.L": ("hips", (0.12, 0.2, 0.14), (0.15, 0.02, 0.13), 0.12),
    "shin.L": ("thigh.L", (0.15, 0.02, 0.13), (0.14, 0.27, 0.04), 0.06),
    "foot.L": ("shin.L", (0.14, 0.27, 0.025), (0.14, 0.04, 0.025), 0.05),
    "arm.L": ("chest", (0.07, -0.13, 0.38), (0.07, -0.09, 0.2), 0.06),
    "forearm.L": ("arm.L", (0.07, -0.09, 0.2), (0.07, -0.15, 0.04), 0.045),
    "paw.L": ("forearm.L", (0.07, -0.14, 0.02), (0.07, -0.22, 0.02), 0.04),
}
BIRD = {
    "hips": (None, (0, 0.14, 0.3), (0, 0, 0.33), 0.16),
    "chest": ("hips", (0, 0, 0.33), (0, -0.13, 0.37), 0.17),
    "neck": ("chest", (0, -0.13, 0.39), (0, -0.17, 0.48), 0.07),
    "head": ("neck", (0, -0.17, 0.49), (0, -0.3, 0.5), 0.08),
    "beak": ("head", (0, -0.25, 0.47), (0, -0.33, 0.42), 0.025),
    "tail": ("hips", (0, 0.14, 0.3), (0, 0.36, 0.27), (0.12, 0.015)),
    "wing.L": ("chest", (0.08, -0.04, 0.4), (0.24, -0.03, 0.4), (0.17, 0.02)),
    "forewing.L": ("wing.L", (0.24, -0.03, 0.4), (0.44, -0.04, 0.4), (0.17, 0.016)),
    "wingtip.L": ("forewing.L", (0.44, -0.04, 0.4), (0.68, -0.03, 0.4), (0.14, 0.012)),
    "feather.L": ("forewing.L", (0.36, 0.05, 0.4), (0.38, 0.16, 0.4), (0.1, 0.01)),
    "thigh.L": ("hips", (0.05, 0.03, 0.28), (0.05, -0.02, 0.2), 0.05),
    "shin.L": ("thigh.L", (0.05, -0.02, 0.2), (0.05, 0.04, 0.11), 0.03),
    "shank.L": ("shin.L", (0.05, 0.04, 0.11), (0.05, 0.01, 0.015), 0.018),
    "foot.L": ("shank.L", (0.05, 0.02, 0.008), (0.05, -0.08, 0.008), (0.05, 0.016)),
}


def hovering_insect():
    """Its abdomen hangs lower than its legs."""
    rows = {
        "thorax": (None, (0, 0.1, 0.62), (0, -0.14, 0.66), 0.16),
        "head": ("thorax", (0, -0.14, 0.66), (0, -0.28, 0.62), 0.13),
        "abdomen": ("thorax", (0, 0.1, 0.6), (0, 0.2, 0.35), 0.13),
        "sting": ("abdomen", (0, 0.2, 0.35), (0, 0.18, 0.05), 0.09),
        "wing.L": ("thorax", (0.06, 0, 0.72), (0.5, 0.15, 0.85), (0.15, 0.01)),
    }
    for pair, y in enumerate((-0.1, 0, 0.08)):
        joints = [(0.07, y, 0.57), (0.14, 1.5 * y - 0.06, 0.48), (0.16, 2 * y, 0.3 - y / 3)]
        rows[f"femur{pair}.L"] = ("thorax", *joints[:2], 0.03)
        rows[f"tibia{pair}.L"] = (f"femur{pair}.L", *joints[1:], 0.02)
    return rig_of(rows)


def with_end_bones(rows, name="{}_end"):
    """No skin, and a bone beyond each last one, as an FBX exporter adds."""
    rows = {bone: (*row[:3], None) for bone, row in rows.items()}
    for bone, (_, head, tail, _) in list(rows.items()):
        if all(row[0] != bone for row in rows.values()):
            stem, dot, side = bone.partition(".")
            rows[name.format(stem) + dot + side] = (bone, tail, 2 * np.array(tail) - head, None)
    return rig_of(rows)


def on_its_back(rows=BIPED, acting=False):
    """The object is turned a quarter; if it is `acting`, its actions turn it upright again."""
    rig, lying = rig_of(rows), turn_about(np.zeros(3), np.eye(3)[0], -np.pi / 2)
    poses = (np.tile(lying.T @ rig.rest, (3, 1, 1, 1)),) if acting else ()
    return replace(rig, world_from_armature=lying, action_poses=poses)


BARREL = QUADRUPED | {name: (*QUADRUPED[name][:3], 0.5) for name in ("hips", "back", "chest")}
