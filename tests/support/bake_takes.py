"""Made-up takes, and a measure of a baked rig against a take that shares no code with the bake."""

import numpy as np

from thew.solver.mechanics.posing import pose_creature, quaternion_matrix, rotation_about, unit
from thew.solver.mechanics.rotations import from_matrix
from thew.solver.take import Take

RATE = 120


def make_take(creature, seconds, angles, root, contacts=None, task="test"):
    """`angles(t)` gives the joint angles, and `root(t)` the root's rotation matrix and its shift from the stance."""
    time = np.arange(round(seconds * RATE) + 1) / RATE
    centre = np.array(creature.bodies[0].pivot)
    positions, rotations = [], []
    for t in time:
        pose, (turn, shift) = pose_creature(creature, angles(t)), root(t)
        positions.append(centre + shift + (pose.positions - centre) @ turn.T)
        rotations.append(from_matrix(turn @ pose.rotations))
    activations = 0.5 - 0.5 * np.cos(np.outer(time, 3 + np.arange(len(creature.muscles)) % 5))
    forces = np.zeros((len(time), len(creature.bodies))) if contacts is None else np.array([contacts(t) for t in time])
    return Take(creature, time, np.array(positions), np.array(rotations), activations, forces, task)


def roaming_take(creature, seconds=2.0):
    """From the stance it travels, turns, rolls, and bends every joint through most of its range, up to a radian."""
    random = np.random.default_rng(0)
    lower, upper = np.clip(0.8 * np.array([axis.range for _, axis in creature.axes]).reshape(-1, 2).T, -1, 1)
    speeds = random.uniform(3.3, 7, len(lower)) * random.choice([-1, 1], len(lower))

    def angles(t):
        eased = 1 - np.exp(-((3 * t) ** 2))
        return eased * ((upper + lower) / 2 + (upper - lower) / 2 * np.sin(speeds * t))

    def root(t):
        turn = rotation_about((0, 0, 1), 0.9 * t) @ rotation_about((1, 0.5, 0), 0.25 * np.sin(4 * t))
        return turn, creature.height * np.array(
            [1.2 * np.sin(0.9 * t), 1.2 - 1.2 * np.cos(0.9 * t), 0.05 * np.sin(6 * t)]
        )

    return make_take(creature, seconds, angles, root)


def flipping_take(creature, axis=(0, 1, 0), seconds=1.5):
    """Two whole turns in the air."""

    def root(t):
        share = t / seconds
        return rotation_about(axis, -4 * np.pi * share), creature.height * np.array([share, 0, 4 * share * (1 - share)])

    return make_take(creature, seconds, lambda t: None, root)


def expected_matrices(take, seconds):
    """For each bound bone: its matrix in the armature's space, straight from the definition."""
    creature = take.creature
    place = np.interp(seconds, take.time, np.arange(len(take.time)))
    index = min(int(place), len(take.time) - 2)
    share = place - index
    first, second = take.rotations[index : index + 2]
    turns = (1 - share) * first + share * second * np.sign((first * second).sum(1, keepdims=True))
    turns = quaternion_matrix(turns / np.linalg.norm(turns, axis=1, keepdims=True))
    pivots = (1 - share) * take.positions[index] + share * take.positions[index + 1]
    space = square(creature.binding.armature_from_creature)
    matrices = {}
    for bone in creature.binding.bones:
        body = creature.body_index[bone.body]
        move = square(np.c_[turns[body], pivots[body] - turns[body] @ creature.bodies[body].pivot])
        matrices[bone.name] = space @ move @ np.linalg.inv(space) @ square(bone.stance)
    return matrices


def square(rows):
    return np.vstack([rows, [0, 0, 0, 1]])


def play_error(armature, take, frames, first_frame=1, begin=0.0, world=None, girth=0.05):
    """The farthest, in heights, that a bound bone's head, tail or side plays from the take on these frames.

    `world` is the object's matrix when the creature was made, if it has moved since.
    """
    import bpy

    scene = bpy.context.scene
    world = np.array(armature.matrix_world) if world is None else world
    height = take.creature.height * np.linalg.norm(
        (world @ square(take.creature.binding.armature_from_creature))[:3, 2]
    )
    worst = 0.0
    for frame in frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        seconds = begin + (frame - first_frame) * scene.render.fps_base / scene.render.fps
        for name, wanted in expected_matrices(take, seconds).items():
            bone = armature.pose.bones[name]
            side = girth * height / np.linalg.norm((world @ wanted)[:3, 0])
            length = min(bone.bone.length, 10 * side) if girth else bone.bone.length
            points = np.array([[0, 0, 0, 1], [0, length, 0, 1], [side, 0, 0, 1], [0, 0, side, 1]]).T
            gaps = (np.array(armature.matrix_world @ bone.matrix) - world @ wanted) @ points
            worst = max(worst, np.linalg.norm(gaps, axis=0).max() / height)
    return worst


def walking_take(creature, seconds=7.0, stride=1.03):
    """The walker of `bake_rigs`, with feet that never slide. It veers, and no two strides are quite alike."""
    time = np.arange(round(seconds * RATE) + 1) / RATE
    stance = np.array([body.pivot for body in creature.bodies])
    up = np.array([0, 0, 1.0])

    def course(t):
        heading = rotation_about(up, 0.3 + 0.06 * t)
        return heading, heading @ [0, -10, 0] + [0.03 * np.sin(1.3 * t), 10 + 0.02 * np.sin(2.1 * t), 0]

    positions = np.zeros((len(time), *stance.shape))
    turns = np.zeros((len(time), len(stance), 3, 3))
    contacts = np.zeros((len(time), len(stance)))
    for row, t in enumerate(time):
        heading, place = course(t)
        turns[row] = heading @ rotation_about((1, 0, 0), 0.06 * np.sin(2 * np.pi * t / stride) + 0.03 * np.sin(t))
        drop = 0.09 + 0.012 * np.cos(4 * np.pi * t / stride) + 0.004 * t / seconds
        positions[row] = place + stance[0] - drop * up + (stance - stance[0]) @ turns[row, 0].T
        for side, leg in enumerate(creature.legs):
            hip, knee, ankle = (creature.body_index[name] for name in leg.bodies)
            count, phase = divmod(t / stride + side / 2, 1)
            swing = np.clip((phase - 0.6) / 0.4, 0, 1)
            heading, place = course((count + 0.3 - side / 2 + swing**2 * (3 - 2 * swing)) * stride)
            turns[row, ankle] = heading
            positions[row, ankle] = place + heading @ stance[ankle] + 0.09 * np.sin(np.pi * swing) ** 2 * up
            positions[row, knee] = _knee(stance[[hip, knee, ankle]], *positions[row, [hip, ankle]], heading[:, 0])
            now, then = (_limb_frames(*points[[hip, knee, ankle]]) for points in (positions[row], stance))
            turns[row, [hip, knee]] = now @ then.transpose(0, 2, 1)
            contacts[row, ankle] = 200.0 * (phase < 0.6)
    activations = 0.5 + 0.4 * np.sin(np.outer(time, np.full(len(creature.muscles), 5.0)))
    return Take(creature, time, positions, from_matrix(turns), activations, contacts, "walk")


def _knee(stance, hip, ankle, ahead):
    thigh, shin = np.linalg.norm(np.diff(stance, axis=0), axis=1)
    distance, along = np.linalg.norm(ankle - hip), unit(ankle - hip)
    down = (distance**2 + thigh**2 - shin**2) / (2 * distance)
    return hip + down * along + np.sqrt(thigh**2 - down**2) * unit(ahead - along * (ahead @ along))


def _limb_frames(hip, knee, ankle):
    hinge = unit(np.cross(knee - hip, ankle - knee))
    return np.array([np.c_[along, hinge, np.cross(along, hinge)] for along in (unit(knee - hip), unit(ankle - knee))])
