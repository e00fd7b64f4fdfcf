"""Finds a rig's eyes, and keys them to look at what a shot's beats name."""

import math
import re
from collections.abc import Sequence

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ...solver.mechanics.transforms import affine
from ...solver.take import Take
from ...training.performing.beats.glances import eye_turns, spans_from
from ...training.performing.beats.script import Script
from ...training.performing.shot import shot_from
from ...training.planners.strides.build import Build
from ..rig.actions import bone_in_path
from ..settings.marks import EYES, MUTED
from .actions import playing_fcurves, value_range
from .body_map import BodyMap
from .curves import Curve, transform_curves
from .history import playing_users
from .motion import Motion
from .skeleton import split

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_EYE = re.compile(r"[lr]?eye(ball)?[lr]?|(left|right)eye|oculus|auge|oeil|ojo|occhio")
_NO_EYEBALL = re.compile(
    r"(lid|brow|lash|socket|corner|upper|lower|inner|outer|master|common|target|aim|look|ik|end|tip|pupil|iris)s?"
)
_AIMING = ("DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK", "IK")
IN_HEAD = 0.06  # heights, beyond the head's colliders
KEYED = 0.01  # a channel that changes less only holds the bone still


class Eyes:
    """Those that the artist has keyed, or aimed at an object, are left to them."""

    def __init__(self, armature: bpy.types.Object, bodies: BodyMap, chosen: Sequence[str] | None) -> None:
        self._bodies, self.head, bones = bodies, Build(bodies.creature).head, armature.pose.bones
        own = bodies.bodies.tolist()
        self._stance = np.eye(4)  # from the armature at rest to creature space, for what rides on the head
        if self.head in own:
            skull = own.index(self.head)
            rest = np.array(bones[bodies.names[skull]].bone.matrix_local)
            self._stance = bodies.to_creature @ bodies.stance[skull] @ np.linalg.inv(rest)
        if chosen is None:
            found = [bone for bone in bones if _is_named_eye(bone.name) and self._is_in_head(bone)]
        else:
            found = [bones[name] for name in chosen if name in bones]
        found = [bone for bone in found if bone.name not in bodies.names and self.head in own]
        aims = {bone.name: _aim_of(armature, bone) for bone in found}
        found = [bone for bone in found if bone.name not in aims.values()]
        theirs = {bone.name for bone in found} | {name for name in aims.values() if name}
        theirs |= {bones[name].parent.name for name in aims.values() if name and bones[name].parent} - {*bodies.names}
        self.are_artists = "" in aims.values() or not theirs.isdisjoint(_keyed_bones(armature))
        self.names = [bone.name for bone in found if not self.are_artists]
        self.places = np.reshape([self._place(bones[name]) for name in self.names], (-1, 3))
        self._aims = [aims[name] for name in self.names]

    def moves(self, script: Script, spans: Sequence[Sequence[int]], rate: float, frames: Array, moves: Array) -> Array:
        """(frames, eyes, 4, 4): of each on the head, in the armature's space at rest. `moves` are the bodies'."""
        turns = eye_turns(script, spans, rate, frames, moves[:, self.head], self.places)
        own = affine(turns, self.places - (turns @ self.places[..., None])[..., 0])
        return np.asarray(np.linalg.inv(self._stance) @ own @ self._stance)

    def curves(self, armature: bpy.types.Object, moves: Array) -> list[Curve]:
        """An eye that a control aims is keyed on that control, and any other on itself."""
        bones, curves = armature.pose.bones, dict[str, list[Curve]]()
        for name, aim, move in zip(self.names, self._aims, moves.swapaxes(0, 1), strict=True):
            bone = bones[aim or name]
            is_carried = any(each.name in self.names for each in bone.parent_recursive) or _constraints(bone)
            if aim or not is_carried:
                rest, size = np.array(bone.bone.matrix_local), 1 / self._bodies.height
                basis = split(np.linalg.inv(rest) @ move @ rest)
                every = transform_curves(bone.path_from_id(), bone.name, basis, bone.rotation_mode, size, IN_HEAD)
                curves[bone.name] = [each for each in every if (".location" if aim else ".rotation") in each.path[-20:]]
        return [curve for own in curves.values() for curve in own]

    def _place(self, bone: bpy.types.PoseBone) -> Array:
        return np.asarray((self._stance @ [*bone.bone.head_local, 1])[:3])

    def _is_in_head(self, bone: bpy.types.PoseBone) -> bool:
        creature = self._bodies.creature
        head = creature.bodies[self.head]
        ends = [(end, each.radius) for each in head.colliders for end in (each.start, each.end)]
        reach = max((math.dist(end, head.centre) + radius for end, radius in ends), default=0.0)
        return bool(np.linalg.norm(self._place(bone) - head.centre) < reach + IN_HEAD * creature.height)


def eye_curves(
    armature: bpy.types.Object, take: Take, bodies: BodyMap, motion: Motion
) -> tuple[list[Curve], list[str]]:
    """And a note. There are none unless the take is a shot's in which it looks at something."""
    shot = shot_from(take.replay) if (spans := spans_from(take.replay)) else None
    if not (shot and shot.script and any(beat.look_at for beat in shot.script.beats)):
        return [], []
    eyes = Eyes(armature, bodies, shot.script.eyes)
    if not eyes.names:
        return [], ["The eyes keep your own keys"] * eyes.are_artists
    frames = shot.script.first_frame + motion.times * shot.rate
    curves = eyes.curves(armature, eyes.moves(shot.script, spans, shot.rate, frames, motion.moves))
    return curves, []


def baked_eyes(armature: bpy.types.Object) -> set[str]:
    """The bones whose keys in the active action are an earlier bake's."""
    action = armature.animation_data and armature.animation_data.action
    return set(action.get(EYES, ())) if action else set()


def _is_named_eye(name: str) -> bool:
    words = [word.lower() for word in _WORDS.findall(name)]
    return any(map(_EYE.fullmatch, words)) and not any(map(_NO_EYEBALL.fullmatch, words))


def _constraints(bone: bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    """Also those that the preview has muted."""
    return [
        each
        for each in bone.constraints
        if each.influence > 0 and (not each.mute or each.space_subtarget == MUTED) and "LIMIT" not in each.type
    ]


def _aim_of(armature: bpy.types.Object, bone: bpy.types.PoseBone) -> str | None:
    """The bone that it is aimed at; "" if that is some other object."""
    aiming = [each for each in _constraints(bone) if each.type in _AIMING and each.target]
    if not aiming:
        return None
    return (
        str(aiming[-1].subtarget)
        if aiming[-1].target == armature and aiming[-1].subtarget in armature.pose.bones
        else ""
    )


def _keyed_bones(armature: bpy.types.Object) -> set[str | None]:
    return {
        bone
        for user in playing_users(armature)
        for fcurve in playing_fcurves(user)
        if not fcurve.mute and np.ptp(value_range(fcurve)) > KEYED
        if (bone := bone_in_path(fcurve.data_path)) not in list(user.action.get(EYES, ()))
    }
