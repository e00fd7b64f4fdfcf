"""Measures of a creature's muscles against its skin and against people, that share no code with Auto Setup."""

import numpy as np
from mathutils.bvhtree import BVHTree

from thew.addon.anatomy.measure import counted_skins
from thew.solver.mechanics.bellies import Bellies
from thew.solver.mechanics.muscle_paths import muscle_geometry

RAYS = np.array([(0.8, 0.36, 0.48), (-0.6, 0.48, 0.64), (0, -0.8, 0.6)])
RAYS = np.r_[RAYS, -RAYS].tolist()

# Millimetres, positive where it swings the limb backwards: (muscle, joint of the limb, moment arm).
# The leg's are those of the planar gait model of Gerritsen et al. (1998), quoted from memory. The elbow's
# are the means from 0 to 120 degrees of the curves at biomed.bas.bg/en/wp-content/uploads/2012/02/MuscleArms.html.
PUBLISHED = {
    "leg": [
        ("iliopsoas", 0, -50), ("gluteus maximus", 0, 62), ("hamstrings", 0, 72), ("rectus femoris", 0, -34),
        ("hamstrings", 1, 34), ("rectus femoris", 1, -50), ("vasti", 1, -42), ("gastrocnemius", 1, 20),
        ("gastrocnemius", 2, 53), ("soleus", 2, 53), ("tibialis anterior", 2, -37),
    ],
    "arm": [("biceps", 1, -34), ("brachialis", 1, -21), ("triceps", 1, 22)],
}  # fmt: skip


def arms_over_published(creature):
    """Each moment arm of the left side, over the published one."""
    arms, names, ratios = muscle_geometry(creature)[1], [muscle.name for muscle in creature.muscles], {}
    for role, rows in PUBLISHED.items():
        limb = [index for index, body in enumerate(creature.bodies) if body.role == role and body.pivot[1] > 0]
        for name, joint, millimetres in rows:
            axis = creature.axis_bodies.tolist().index(limb[joint])
            backwards = np.sign(creature.axes[axis][1].direction[1])
            ratios[name, joint] = 1000 * arms[names.index(f"{name}.L"), axis] * backwards / millimetres
    return ratios


def skinned(rig, meshes, moves):
    """The vertices and triangles, with each bone moved from rest by its matrix."""
    points, triangles = [], []
    for skin in counted_skins(rig, meshes):
        weights = skin.weights / np.maximum(skin.weights.sum(1, keepdims=True), 1e-9)
        blended = np.einsum("vk,vkij->vij", weights, moves[skin.bones])
        triangles.append(skin.triangles + sum(map(len, points)))
        points.append(np.einsum("vij,vj->vi", blended[:, :3, :3], skin.vertices) + blended[:, :3, 3])
    return np.concatenate(points), np.concatenate(triangles)


def shares_inside(creature, body_moves, vertices, triangles):
    """(muscles,): how much of each belly's volume, as it is drawn, is inside this skin."""
    bellies = Bellies(creature, rings=21, sides=6)
    rings = bellies.surface(body_moves.astype(np.float32))[0].transpose(1, 2, 0, 3).astype(float)
    centres = rings.mean(2, keepdims=True)
    steps = np.linalg.norm(np.gradient(centres[:, :, 0], axis=1), axis=2)
    volumes = ((rings - centres) ** 2).sum(3).mean(2) * steps * (bellies.flesh > 1e-6)
    # Each point stands for a sixth of its ring: three for the inner half of the area, and three for the outer.
    points = centres + (rings - centres) * np.sqrt([0.25, 0.75] * 3)[:, None]
    tree, inside = BVHTree.FromPolygons(vertices.tolist(), triangles.tolist()), np.zeros(volumes.shape)
    for muscle, ring in np.argwhere(volumes > 0):
        inside[muscle, ring] = np.mean([_is_inside(tree, each, creature.height) for each in points[muscle, ring]])
    return (inside * volumes).sum(1) / volumes.sum(1)


def _is_inside(tree, point, size):
    """Four rays of six leave more shells than they enter, which allows for holes and overlaps."""
    votes = 0
    for tried, ray in enumerate(RAYS, 1):
        start, crossings = point, 0
        while (hit := tree.ray_cast(start, ray))[0] is not None:
            crossings += 1 if hit[1].dot(ray) > 0 else -1
            start = np.add(hit[0], np.multiply(ray, 1e-5 * size))
        votes += crossings != 0
        if votes == 4 or tried - votes == 3:
            break
    return votes == 4
