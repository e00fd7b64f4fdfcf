"""A bake from start to finish: sample the take, solve the rig, thin the keys, measure, and only then install."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...solver.errors import ThewError, listed
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from . import channels, installing, muscles
from .body_map import BodyMap
from .controls import find_controls
from .curves import Curve
from .fallbacks import Ladder
from .ground import lay_ground
from .history import History
from .installing import Changes
from .loops import closed_loop
from .motion import Motion, at_frame_rate, chosen_span
from .object_motion import check_movable, object_curves
from .options import LAST_FRAME, BakeOptions, BakeReport
from .reduction import reduced
from .scheme import GROUND, Rig, deform_scheme, solve
from .skeleton import Skeleton
from .stand_in import standing_in
from .steps import Steps, finish, within
from .travel import ground_path, ground_speed
from .wiring import Wiring

NOTICEABLE = 0.01  # heights


@dataclass(frozen=True)
class _Keys:
    curves: list[Curve]
    errors: Array  # (frames, simulated bones), as measured on the stand-in
    claimed: set[str]  # the bones whose animation the bake replaces
    onto: str
    plain: bool  # the rig has no constraints or drivers that move the simulated bones
    fallbacks: list[str]
    notes: list[str]


def bake_take(
    armature: bpy.types.Object,
    take: Take,
    options: BakeOptions | None = None,
    progress: Callable[[float], None] | None = None,
) -> BakeReport:
    """Bake the take to a new action on the armature, at the frame rate of the current scene."""
    return finish(bake_steps(armature, take, options or BakeOptions(), bpy.context.scene), progress)


def bake_steps(
    armature: bpy.types.Object, take: Take, options: BakeOptions, scene: bpy.types.Scene
) -> Steps[BakeReport]:
    """`bake_take` in short steps. Closing the generator cancels the bake and leaves nothing behind."""
    options.check()
    bodies = BodyMap(take.creature)
    _check_armature(armature, bodies, options)
    rate = scene.render.fps / scene.render.fps_base
    span = chosen_span(take, options.begin, options.end)
    if options.loop:
        motion, strides = closed_loop(take, span, rate, options.strides)
    else:
        motion, strides = at_frame_rate(take, span, rate), 0
    first = scene.frame_start if options.start_frame is None else options.start_frame
    if first + len(motion) > LAST_FRAME:
        raise ThewError("the bake would end beyond Blender's timeline; start it at an earlier frame")
    path = ground_path(take, motion, span[0], options.loop)
    history = History(armature)
    keys = yield from within(0, 0.95, _find_keys(armature, bodies, motion, path, history, options))

    with Changes() as changes:
        writer = changes.new_action(
            options.name or (take.clip and f"{take.clip} (Thew)") or take.task.title() or "Take", armature
        )
        curves = keys.curves + muscles.activation_curves(motion, options)
        for count, curve in enumerate(curves):
            writer.write(curve, first, options.loop)
            if count % 32 == 0:
                yield 0.95 + 0.05 * count / len(curves)
        if not options.nla_strip:
            for fcurve in channels.carried_over(armature, curves, keys.claimed, options):
                writer.copy(fcurve)
        _describe(writer.action, motion, first, options)
        notes = keys.notes + _install(changes, armature, writer.action, keys, history, options)
        notes += muscles.equip(changes, armature, bodies, options)
        grounds, remarks = lay_ground(changes, armature, take, motion, span[0], first, options)
        changes.pop_all()

    frame, bone = np.unravel_index(keys.errors.argmax(), keys.errors.shape)
    speed = ground_speed(motion, path)
    scene_scale = np.linalg.norm((np.array(armature.matrix_world) @ bodies.from_creature)[:3, 0])
    return BakeReport(
        action=writer.action.name,
        onto=keys.onto,
        first_frame=first,
        last_frame=first + len(motion) - 1,
        error=float(keys.errors.max()),
        worst_bone=bodies.names[bone],
        worst_frame=first + int(frame),
        speed=speed,
        scene_speed=speed * float(scene_scale),
        keys=sum(len(curve.key_frames) for curve in curves if curve.moves),
        keys_before_reduction=sum(len(curve.values) for curve in curves if curve.moves),
        strides=strides,
        fallbacks=tuple(keys.fallbacks),
        notes=(*notes, *remarks),
        grounds=tuple(grounds),
        warnings=tuple(_take_warnings(take, span, options)),
    )


def _take_warnings(take: Take, span: tuple[float, float], options: BakeOptions) -> Iterator[str]:
    seconds = float(np.ptp(take.time))
    if options.end is not None and options.end > round(seconds, 2):
        yield f"The range ends at {options.end:g} s, but the take lasts only {round(seconds, 2):g} s"
    if take.fall and take.fall[0] <= span[1]:
        yield f"The creature falls at {take.fall[0]:.1f} s of the take ({take.fall[1]})"


def _check_armature(armature: bpy.types.Object, bodies: BodyMap, options: BakeOptions) -> None:
    if armature is None or armature.type != "ARMATURE":
        raise ThewError("a take can only be baked onto an armature")
    if armature.library or (armature.override_library and armature.override_library.is_system_override):
        raise ThewError(f'"{armature.name}" is linked from another file; make an editable library override of it first')
    if armature.mode == "EDIT":
        raise ThewError("leave Edit Mode before baking")
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise ThewError("an NLA strip is being edited; leave tweak mode (Tab in the NLA editor) before baking")
    bodies.check_rig(armature.name, {bone.name: np.array(bone.head_local) for bone in armature.data.bones})
    if missing := [name for name in options.bones or () if name not in armature.data.bones]:
        raise ThewError(f'"{armature.name}" has no bone {listed(missing)}')
    if options.root_motion == "object":
        check_movable(armature)
    if options.muscles != "none" and not bodies.creature.muscles:
        raise ThewError("the take's creature has no muscles to bake")


def _find_keys(
    armature: bpy.types.Object, bodies: BodyMap, motion: Motion, path: Array, history: History, options: BakeOptions
) -> Steps[_Keys]:
    wiring = Wiring(armature)
    bones = wiring.upstream(bodies.names)
    posed = travelling = np.concatenate([bodies.wanted(motion.moves), bodies.in_armature(path)[:, None]], axis=1)
    if options.root_motion != "bone":
        posed = bodies.in_armature(np.linalg.inv(path))[:, None] @ travelling
    seen = (posed if options.root_motion == "in-place" else travelling)[:, :GROUND]
    plain = wiring.is_plain(bones)
    onto = "deform" if plain else options.onto
    dependants = not plain and wiring.has_dependants(bodies.names)
    solved_by = 0.1 if plain else 0.5 if options.tolerance else 0.85

    with standing_in(armature, wiring.with_sources(bones), history.kept_settings()) as stand_in:
        rig = Rig(bodies, Skeleton(armature, bones), Wiring(stand_in.object), stand_in)
        curves, fallbacks = yield from within(
            0, solved_by, _solve(rig, armature, posed, replace(options, onto=onto), dependants)
        )
        curves += object_curves(armature, bodies, path if options.root_motion == "object" else None)
        curves = channels.needed(armature, curves, history) + channels.pinned_settings(rig, curves, history, onto)

        def measure(trial: list[Curve]) -> Steps[Array]:
            played = yield from stand_in.play(trial, len(motion), bodies.names, options.loop)
            return bodies.errors(played, seen)

        if options.tolerance:
            curves, errors = yield from within(solved_by, 1, reduced(curves, rig, motion, options, measure))
        else:
            errors = yield from within(solved_by, 1, measure(curves))
    if not np.isfinite(errors).all():
        raise ThewError(f'the constraints or drivers of "{armature.name}" give no valid pose for this take')

    notes = []
    if onto == "deform" and dependants:
        notes.append("The controls are keyed as well, because fingers, a face or bendy bones hang on them")
    if bodies.unevenly_scaled and errors.max() > NOTICEABLE / 10:
        notes.append("The armature is scaled unevenly, so its bones would have to shear to follow the take exactly")
    elif errors.max() > max(NOTICEABLE, 1.01 * options.tolerance):
        far = [name for name, error in zip(bodies.names, errors.max(0), strict=True) if error > NOTICEABLE]
        fallbacks.append(f"Drivers or connections keep these bones visibly off the take: {listed(far)}")
    if options.bones is not None:
        bones &= set(options.bones)
        curves = [
            curve for curve in curves if curve.bone in bones or (not curve.bone and options.root_motion == "object")
        ]
        if not any(curve.moves for curve in curves):
            raise ThewError(f"the take moves none of the chosen bones when it is baked onto {onto}")
        notes.append("Only the chosen bones are keyed; the error is that of a bake of all bones")
    return _Keys(curves, errors, bones, onto, plain, fallbacks, notes)


def _solve(
    rig: Rig, armature: bpy.types.Object, wanted: Array, options: BakeOptions, dependants: bool
) -> Steps[tuple[list[Curve], list[str]]]:
    scheme = deform_scheme(rig)
    if options.onto == "deform" and not dependants:
        return (yield from solve(rig, scheme, wanted))[0], []
    controls = yield from within(0, 0.15, find_controls(rig, armature))
    if options.loop and options.root_motion != "in-place":
        # A pole that stays behind would need other angles each time round.
        controls = replace(controls, swivels=[swivel for swivel in controls.swivels if swivel.link.pole])
    ladder = Ladder(rig, controls)
    if options.onto == "deform":
        yield from within(0.15, 0.25, ladder.try_out(wanted))
        return (yield from within(0.25, 1, solve(rig, ladder.scheme | scheme, wanted)))[0], []
    curves = yield from within(0.15, 1, ladder.solve(wanted))
    return curves, ladder.messages(curves)


def _describe(action: bpy.types.Action, motion: Motion, first: int, options: BakeOptions) -> None:
    action.use_fake_user = True
    action.use_frame_range = True  # animation that is carried over may run longer
    action.frame_start, action.frame_end = first, first + len(motion) - 1
    action.use_cyclic = options.loop
    for frame, leg in motion.footfalls if options.markers else ():
        action.pose_markers.new(motion.creature.legs[leg].name).frame = first + round(frame)


def _install(
    changes: Changes,
    armature: bpy.types.Object,
    action: bpy.types.Action,
    keys: _Keys,
    history: History,
    options: BakeOptions,
) -> list[str]:
    notes = installing.let_play(changes, armature)
    values = channels.values_to_keep(armature, keys.curves, history, keys.plain)
    notes += installing.keep_values(changes, armature, values)
    if options.nla_strip:
        return notes + installing.as_strip(changes, armature, action, options.blend_frames)
    installing.as_active_action(changes, armature, action)
    return notes
