"""From the armature's settings and their keyframes to a shot. No frame of the scene is evaluated."""

from dataclasses import dataclass, field, replace

import bpy
import numpy as np

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.mechanics.posing import Array
from ....training.performing.beats.own_keys import OwnKeys
from ....training.performing.beats.script import needs_keys
from ....training.performing.shot import AHEAD, CHASE, FOLLOW, LONGEST_SECONDS, Shot, key_of, muscle_groups, plain_cues
from ...anatomy.geometry import transformed
from ...rig.beats import read_script
from ...rig.curves import curve_points
from ...rig.directions import direction_curves
from ...rig.fluids import read_fluid
from ...rig.own_keys import read_own_keys
from ...rig.places import places_of
from ...settings.beats import eye_bones, keyed_parts, stored_beats
from ..reporting import sentence
from .keys import move_keys
from .scenery import SampledGround


@dataclass
class Improvised:
    """What was done by mouse and keys while it played, by frame of the shot."""

    shoves: dict[int, Array] = field(default_factory=dict)  # body weights, in creature space
    steering: dict[int, tuple[float, float]] = field(default_factory=dict)  # speed and degrees, from that frame on


class Keys:
    """An object's properties at each of some frames, given its curves by their paths and indices."""

    def __init__(self, curves: dict[tuple[str, int], bpy.types.FCurve], frames: range) -> None:
        self._frames = frames
        self._curves = {channel: curve for channel, curve in curves.items() if not (curve.mute or curve.is_empty)}

    @classmethod
    def of_directions(cls, armature: bpy.types.Object, scene: bpy.types.Scene, frames: range) -> "Keys":
        move_keys(armature, scene)
        return cls(direction_curves(armature, scene), frames)

    def of(self, holder: bpy.types.bpy_struct, name: str, index: int | None = None) -> Array:
        kind, value = holder.bl_rna.properties[name], getattr(holder, name)
        if curve := self._curves.get((holder.path_from_id(name), index or 0)):
            values = np.array([curve.evaluate(frame) for frame in self._frames])
            return values.clip(kind.hard_min, kind.hard_max) if kind.type == "FLOAT" else values.round()
        value = kind.enum_items[value].value if kind.type == "ENUM" else value if index is None else value[index]
        return np.full(len(self._frames), value, float)


def frame_rate(scene: bpy.types.Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def shot_frames(scene: bpy.types.Scene, first: int) -> range:
    return range(first, min(max(scene.frame_end, first + 1), first + int(LONGEST_SECONDS * frame_rate(scene))) + 1)


def first_world(armature: bpy.types.Object, scene: bpy.types.Scene) -> list[float]:
    """Gravity, friction and hills, as they are at the scene's first frame."""
    keys = Keys.of_directions(armature, scene, range(scene.frame_start, scene.frame_start + 1))
    gravity, friction, hills = (
        float(keys.of(armature.thew_direct, name)[0]) for name in ("gravity", "friction", "hills")
    )
    return [gravity, friction, round(hills, 1)]


def keys_for_beats(
    armature: bpy.types.Object, scene: bpy.types.Scene, creature: Creature, first: int
) -> OwnKeys | None:
    """Call it before the preview takes hold of the rig."""
    beats = stored_beats(armature)
    if not (beats and needs_keys(beats, keyed_parts(armature), armature.thew_direct.start == "POSE")):
        return None
    return read_own_keys(armature, creature, shot_frames(scene, first), frame_rate(scene))


def read_shot(
    armature: bpy.types.Object,
    scene: bpy.types.Scene,
    creature: Creature,
    from_world: Array,
    first: int,
    start: Array | None,
    ground: SampledGround | None,
    improvised: Improvised,
    own_keys: OwnKeys | None = None,
) -> tuple[Shot, list[str]]:
    """The shot, and what the director should know about it."""
    settings, frames, notes = armature.thew_direct, shot_frames(scene, first), []
    keys, groups = Keys.of_directions(armature, scene, frames), tuple(dict.fromkeys(muscle_groups(creature)))
    cues, paths = plain_cues(len(frames), len(groups)), {}
    for name in ("seed", "travel", "gait", "gap", "limp", "favouring", "gravity", "friction"):
        cues[name] = keys.of(settings, name)
    cues["jump_height"], cues["jump_distance"] = settings.jump_height, settings.jump_distance
    cues["speed"] = np.where(keys.of(settings, "use_speed"), keys.of(settings, "speed"), np.nan)
    cues["heading"] = np.degrees(keys.of(settings, "heading"))
    cues["hills"] = 0 if ground else keys.of(settings, "hills").round(1)  # each value is a whole new ground
    cues["ground"] = ground.key if ground else 0
    shoves = np.transpose([keys.of(settings, "shove", axis) for axis in range(3)])
    cues["shove"] = shoves @ (from_world[:3, :3] / np.linalg.norm(from_world[:3, :3], axis=1, keepdims=True)).T + 0.0
    for index, name in enumerate(groups):
        if group := settings.groups.get(name):
            cues["strength"][:, index] = keys.of(group, "strength")
            cues["activation"][:, index] = keys.of(group, "activation")

    script = None
    if beats := stored_beats(armature):
        cues["travel"], cues["speed"], cues["heading"] = AHEAD, 0, 0  # it stands, if they are refused
        try:
            if needs_keys(beats, keyed_parts(armature), False) and not own_keys:
                raise ThewError("leave the preview and play it again, so that your keys are read")
            script = replace(
                read_script(beats, scene, from_world, frames),
                keys=own_keys,
                eyes=eye_bones(armature),
                keyed=keyed_parts(armature),
                takes_over=start is not None and own_keys is not None,
            )
        except ThewError as error:
            notes.append(f"{sentence(str(error))}.")
    heights = np.where(keys.of(settings, "use_height"), keys.of(settings, "height"), np.nan)
    fluid = read_fluid(armature, scene, from_world, frames, frame_rate(scene))

    if FOLLOW in cues["travel"]:
        try:
            if not settings.path:
                raise ThewError("choose a curve to follow")
            points = curve_points(settings.path, from_world, axes=3)
            cues["path"], paths[key_of(points)] = key_of(points), points
        except ThewError as error:
            notes.append(f"{sentence(str(error))}.")
    if CHASE in cues["travel"] and settings.target:
        places = transformed(from_world, places_of(settings.target, frames))
        over = (places[:, 2] - creature.masses @ creature.centres[:, 2] / creature.mass).clip(0)
        cues["target"], heights = places[:, :2], np.where(np.isnan(heights) & (cues["travel"] == CHASE), over, heights)
    elif CHASE in cues["travel"]:
        cues["travel"][cues["travel"] == CHASE] = FOLLOW  # with no path, it stands
        notes.append("Choose an object to chase.")

    for frame, force in improvised.shoves.items():
        cues["shove"][frame : frame + 1] += force
    for frame, (speed, heading) in sorted(improvised.steering.items()):
        cues["travel"][frame:], cues["speed"][frame:], cues["heading"][frame:] = AHEAD, speed, heading
    grounds = {ground.key: ground.field} if ground else {}
    shot = Shot(frame_rate(scene), groups, cues, paths, grounds, start, script=script)
    return replace(shot, fluid=fluid, heights=heights), notes
