"""A bake from start to finish: sample the take, solve the rig, thin the keys, measure, and only then install."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, listed, rounded
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from ..settings.marks import EYES, HOME
from ..skin.baking import bake_skin
from . import channels, installing, layering, muscles
from .blending import match_rotations
from .body_map import BodyMap
from .controls import find_controls
from .curves import Curve, on_twos
from .eyes import baked_eyes, eye_curves
from .fallbacks import Ladder
from .fitting import fitted
from .ground import lay_ground
from .history import History
from .installing import Changes
from .key_poses import foot_controls, on_poses
from .layering import Beneath, sample_beneath
from .loops import closed_loop
from .motion import Motion, at_frame_rate, chosen_span
from .object_motion import carried_places, check_movable, home_of, object_curves
from .options import LAST_FRAME, NOTICEABLE, POSE_TOLERANCE, BakeOptions, BakeReport
from .props import key_props
from .reduction import reduced
from .riders import rider_moves, with_riders
from .scheme import GROUND, Rig, Scheme, deform_scheme
from .skeleton import Skeleton
from .skin import Measured, measure_skin, skin_outlines
from .solving import solve
from .stand_in import standing_in
from .steps import Progress, Steps, finish, within
from .travel import ground_path, ground_speed
from .wiring import Wiring, is_transform

SKIN_FRAMES = 8


@dataclass(frozen=True)
class _Keys:
    curves: list[Curve]
    errors: Array  # (frames, simulated bones), as measured on the stand-in
    seen: Array  # (frames, simulated bones, 4, 4): where they should be, on the armature with its transform held
    claimed: set[str]  # the bones whose animation the bake replaces
    onto: str
    plain: bool  # the rig has no constraints or drivers that move the simulated bones
    fallbacks: list[str]
    notes: list[str]


def bake_take(
    armature: bpy.types.Object,
    take: Take,
    options: BakeOptions | None = None,
    progress: Progress = None,
) -> BakeReport:
    """Bake the take to a new action on the armature, at the frame rate of the current scene."""
    return finish(bake_steps(armature, take, options or BakeOptions(), bpy.context.scene), progress)


def bake_steps(
    armature: bpy.types.Object, take: Take, options: BakeOptions, scene: bpy.types.Scene
) -> Steps[BakeReport]:
    """`bake_take` in short steps. Closing the generator cancels the bake and leaves nothing behind."""
    return (yield from bake_and_measure(armature, take, options, scene))[0]


def bake_and_measure(
    armature: bpy.types.Object, take: Take, options: BakeOptions, scene: bpy.types.Scene, for_export: bool = False
) -> Steps[tuple[BakeReport, Measured]]:
    """A scene that is only there to be exported needs no care for its older actions."""
    options.check()
    if options.keys == "poses":
        options = replace(options, tolerance=options.tolerance or POSE_TOLERANCE)
    check_armature(armature, take.creature, options)
    take = with_riders(take, armature)
    take = replace(take, creature=fitted(take.creature, armature))
    bodies = BodyMap(take.creature)
    if options.tolerance:  # it is all used up, so a muzzle or a hoof must not be left out of it
        bodies.watch(skin_outlines(armature, bodies.names))
    rate = scene.render.fps / scene.render.fps_base
    motion, span, strides = baked_motion(take, options, rate)
    first = _usual_start(take, span[0], scene) if options.start_frame is None else options.start_frame
    if first + len(motion) > LAST_FRAME:
        raise ThewError("the bake would end beyond Blender's timeline; start it at an earlier frame")
    path = ground_path(take, motion, span[0], options.loop, turns=not options.squarely)
    history = History(armature)
    frames = range(first, first + len(motion))
    beneath, whole = None, options.bones is None
    if options.layer:
        above_trunk = Wiring(armature).upstream([bodies.trunk])
        beneath = yield from within(0, 0.02, sample_beneath(armature, frames, above_trunk, whole))
    places = beneath.places if beneath else (yield from within(0, 0.02, carried_places(armature, history.home, frames)))
    wanted = bodies.wanted(motion.moves, rider_moves(take, bodies, motion, options.loop))
    posed = motion.every(options.step), wanted[:: options.step], path[:: options.step], places[:: options.step]
    keys = yield from within(0.02, 0.95, _find_keys(armature, bodies, *posed, history, beneath, options))
    eyes, eye_notes = eye_curves(armature, take, bodies, posed[0])
    eyes = [curve for curve in eyes if options.bones is None or curve.bone in options.bones]
    claimed = keys.claimed | (baked_eyes(armature) if whole else set())
    keys = replace(keys, curves=keys.curves + eyes, claimed=claimed, notes=keys.notes + eye_notes)
    if options.twos:
        keys = replace(keys, curves=[on_twos(curve, len(motion)) for curve in keys.curves])
    placing = places[0] @ bodies.from_creature

    with Changes() as changes:
        source = take.followed.account.action if take.followed else take.clip
        writer = changes.new_action(
            options.name or (source and f"{source} (Thew)") or take.task.title() or "Take", armature
        )
        flesh, skin_notes, skin_faults = bake_skin(changes, armature, motion, options)
        flesh = muscles.activation_curves(motion, options) + flesh
        flesh = [replace(curve, on_twos=options.twos) for curve in flesh]
        curves = keys.curves + (beneath.over(flesh) if beneath else flesh)
        for count, curve in enumerate(curves):
            writer.write(curve, first, options.loop)
            if count % 32 == 0:
                yield 0.95 + 0.05 * count / len(curves)
        if not (options.nla_strip or beneath):
            for fcurve in channels.carried_over(armature, curves, keys.claimed, options):
                if options.loop and (closed := channels.looped(fcurve, frames)):
                    writer.write(closed, first, loop=True)
                else:
                    writer.copy(fcurve)
        _describe(writer.action, motion, first, options)
        if eyes:
            writer.action[EYES] = sorted({curve.bone for curve in eyes})
        notes = keys.notes + (layering.make_room(changes, armature, frames, whole) if beneath else [])
        notes += installing.let_play(changes, armature)
        if beneath:
            notes += layering.install(changes, beneath, writer.action, curves, options.blend_frames * options.nla_strip)
        else:
            notes += [] if for_export else _keep_older(changes, armature, writer.action, keys, history, options)
            notes += _install(changes, armature, writer.action, keys, options)
        notes += skin_notes
        grounds, remarks = lay_ground(changes, placing, take, motion, span[0], first, options)
        remarks += key_props(changes, placing, take, motion, first, writer.action.name, options)
        frame, bone = np.unravel_index(keys.errors.argmax(), keys.errors.shape)
        frame *= options.step
        rows = _skin_frames(len(motion), int(frame), options)
        seen = None if options.bones else places[rows, None] @ keys.seen[rows // options.step]
        parts = measure_skin(armature, bodies.names, first + rows, seen)
        changes.pop_all()

    measured = Measured(parts, first + rows, np.linalg.inv(placing)[:3, :3] / take.creature.height)
    speed = ground_speed(motion, path)
    scene_scale = np.linalg.norm(placing[:3, 0])
    report = BakeReport(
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
        notes=(
            *(take.followed.lines() if take.followed else ()),
            *notes,
            *remarks,
            *_scene_notes(scene, places, options),
        ),
        grounds=tuple(grounds),
        warnings=(*_take_warnings(take, span, options), *skin_faults),
    )
    return measured.added_to(report), measured


def baked_motion(take: Take, options: BakeOptions, rate: float) -> tuple[Motion, tuple[float, float], int]:
    """With the seconds of the take that it is from, and the number of strides in a loop."""
    span = chosen_span(take, options.begin, options.end)
    motion, strides = closed_loop(take, span, rate, options) if options.loop else (at_frame_rate(take, span, rate), 0)
    if len(motion) <= options.step:
        raise ThewError("this part of the take is too short to key on twos")
    return motion, span, strides


def _usual_start(take: Take, begin: float, scene: bpy.types.Scene) -> int:
    """Followed keys keep their frames."""
    if take.followed is None:
        return int(scene.frame_start)
    return take.followed.account.first_frame + round(begin / take.followed.account.frame_seconds)


def _skin_frames(count: int, worst: int, options: BakeOptions) -> Array:
    """The skin is slow to evaluate, so it is measured on a few frames, none of them in a strip's blend."""
    blend = min(options.blend_frames, (count - 1) // 2) if options.nla_strip else 0
    spread = np.r_[np.linspace(blend, count - 1 - blend, SKIN_FRAMES), np.clip(worst, blend, count - 1 - blend)]
    return np.unique(spread.round().astype(int) // options.step * options.step)


def _scene_notes(scene: bpy.types.Scene, places: Array, options: BakeOptions) -> Iterator[str]:
    if options.root_motion != "in-place" and not options.layer and not np.allclose(places, places[0], atol=1e-5):
        yield "A parent or a constraint moves the armature, and the keys cancel that; a bake in place would ride on it"
    if (stretch := scene.render.frame_map_new / scene.render.frame_map_old) != 1:
        times = rounded(stretch, 3)
        yield f"The scene's Time Stretching makes it last {times} times as long, like all of its animation"


def _take_warnings(take: Take, span: tuple[float, float], options: BakeOptions) -> Iterator[str]:
    seconds = float(np.ptp(take.time))
    if options.end is not None and options.end > round(seconds, 2):
        yield f"The range ends at {options.end:g} s, but the take lasts only {round(seconds, 2):g} s"
    if take.fall and take.fall[0] <= span[1]:
        yield f"The creature falls at {take.fall[0]:.1f} s of the take ({take.fall[1]})"
    yield from take.followed.account.impossible if take.followed else ()


def check_armature(armature: bpy.types.Object, creature: Creature, options: BakeOptions) -> None:
    if armature is None or armature.type != "ARMATURE":
        raise ThewError("a take can only be baked onto an armature")
    if armature.library or (armature.override_library and armature.override_library.is_system_override):
        raise ThewError(f'"{armature.name}" is linked from another file; make an editable library override of it first')
    if armature.mode == "EDIT":
        raise ThewError("leave Edit Mode before baking")
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise ThewError("an NLA strip is being edited; leave tweak mode (Tab in the NLA editor) before baking")
    if missing := [name for name in options.bones or () if name not in armature.data.bones]:
        raise ThewError(f'"{armature.name}" has no bone {listed(missing)}')
    if options.root_motion == "object":
        check_movable(armature)
    if options.muscles != "none" and not creature.muscles:
        raise ThewError("the take's creature has no muscles to bake")


def _find_keys(
    armature: bpy.types.Object,
    bodies: BodyMap,
    motion: Motion,
    wanted: Array,
    path: Array,
    places: Array,
    history: History,
    beneath: Beneath | None,
    options: BakeOptions,
) -> Steps[_Keys]:
    wiring = Wiring(armature)
    bones = wiring.upstream(bodies.names)
    back = np.linalg.inv(places) @ places[0]  # undoes what a parent or a constraint does to the armature
    path, wanted = back @ bodies.in_armature(path), back[:, None] @ wanted
    posed = travelling = np.concatenate([wanted, path[:, None]], axis=1)
    if options.root_motion in ("object", "in-place"):
        posed = np.linalg.inv(path)[:, None] @ travelling
    seen = (posed if options.root_motion == "in-place" else travelling)[:, :GROUND]
    plain = wiring.is_plain(bones)
    onto = "deform" if plain else options.onto
    dependants = not plain and wiring.has_dependants(bodies.names)
    solved_by = 0.1 if plain else 0.5 if options.tolerance else 0.85

    with standing_in(armature, wiring.with_sources(bones), history.own_values()) as stand_in:
        rig = Rig(bodies, Skeleton(armature, bones), Wiring(stand_in.object), stand_in)
        curves, scheme, fallbacks = yield from within(
            0, solved_by, _solve(rig, armature, posed, replace(options, onto=onto), dependants, beneath)
        )
        pinned = channels.pinned_settings(rig, curves, history, onto)
        if beneath:
            curves = beneath.differences(curves + pinned)
        else:
            curves += object_curves(stand_in.object, bodies, path if options.root_motion == "object" else None)
            curves = channels.needed(armature, curves, history) + pinned

        def measure(trial: list[Curve]) -> Steps[Array]:
            trial = beneath.totals(trial) if beneath else trial
            played = yield from stand_in.play(trial, len(motion), bodies.names, options.loop)
            return bodies.errors(played, seen)

        if options.keys == "poses":
            curves, errors = yield from within(solved_by, 1, on_poses(curves, rig, scheme, motion, options, measure))
        elif options.tolerance:
            curves, errors = yield from within(solved_by, 1, reduced(curves, rig, motion, options, measure))
        else:
            errors = yield from within(solved_by, 1, measure(curves))
    if not np.isfinite(errors).all():
        raise ThewError(f'the constraints or drivers of "{armature.name}" give no valid pose for this take')

    curves, notes = beneath.changing(curves) if beneath else curves, []
    if _root_stays(rig, scheme, options):
        notes.append("The root bone stays where it starts, so that a planted foot's control can hold still")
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
    return _Keys(curves, errors, seen, bones, onto, plain, fallbacks, notes)


def _solve(
    rig: Rig, armature: bpy.types.Object, wanted: Array, options: BakeOptions, dependants: bool, beneath: Beneath | None
) -> Steps[tuple[list[Curve], Scheme, list[str]]]:
    scheme = deform_scheme(rig)
    if options.onto == "deform" and not dependants:
        return (yield from solve(rig, scheme, _with_root(wanted, rig, scheme, options, beneath))).curves, scheme, []
    controls = yield from within(0, 0.15, find_controls(rig, armature))
    if options.loop and options.root_motion != "in-place":
        # A pole that stays behind would need other angles each time round.
        controls = replace(controls, swivels=[swivel for swivel in controls.swivels if swivel.link.pole])
    ladder, wanted = Ladder(rig, controls), _with_root(wanted, rig, controls.first, options, beneath)
    if options.onto == "deform":
        yield from within(0.15, 0.25, ladder.try_out(wanted))
        scheme = ladder.scheme | scheme
        return (yield from within(0.25, 1, solve(rig, scheme, wanted))).curves, scheme, []
    curves = yield from within(0.15, 1, ladder.solve(wanted))
    return curves, ladder.scheme, ladder.messages(curves)


def _root_stays(rig: Rig, scheme: Scheme, options: BakeOptions) -> bool:
    """A root that travelled would carry the feet's controls along, and their keys would have to undo that."""
    roots = {name for name, follower in scheme.followers.items() if follower.anchor == GROUND}
    if (options.keys, options.onto, options.root_motion, options.layer) != ("poses", "controls", "bone", False):
        return False
    return not roots.isdisjoint(rig.wiring.upstream(foot_controls(rig, scheme)))


def _with_root(wanted: Array, rig: Rig, scheme: Scheme, options: BakeOptions, beneath: Beneath | None) -> Array:
    """Under a layer the root bone stays where the artist has it, or the layer would be full of keys that cancel."""
    wanted = wanted.copy()
    if options.root_motion == "hips" or _root_stays(rig, scheme, options):
        wanted[:, GROUND] = np.eye(4) if options.root_motion == "hips" else wanted[0, GROUND]
    for name, follower in scheme.followers.items():
        if follower.anchor == GROUND and beneath and name in beneath.poses and options.root_motion != "in-place":
            wanted[:, GROUND] = beneath.poses[name] @ np.linalg.inv(follower.offset)
    return wanted


def _describe(action: bpy.types.Action, motion: Motion, first: int, options: BakeOptions) -> None:
    action.use_fake_user = True
    action.use_frame_range = True  # animation that is carried over may run longer
    action.frame_start, action.frame_end = first, first + len(motion) - 1
    action.use_cyclic = options.loop
    for frame, leg in motion.footfalls if options.markers else ():
        action.pose_markers.new(motion.creature.legs[leg].name).frame = first + round(frame)


def _keep_older(
    changes: Changes,
    armature: bpy.types.Object,
    action: bpy.types.Action,
    keys: _Keys,
    history: History,
    options: BakeOptions,
) -> list[str]:
    values = channels.values_to_keep(armature, keys.curves, history, keys.plain)
    if values and channels.reset_is_enough(action, values):
        return [] if options.nla_strip else installing.keep_at_rest(changes, armature, action)
    return installing.keep_values(changes, armature, [each for each in values if history.needs_keeping(each.channel)])


def _install(
    changes: Changes, armature: bpy.types.Object, action: bpy.types.Action, keys: _Keys, options: BakeOptions
) -> list[str]:
    own = [curve for curve in keys.curves if not curve.bone and is_transform(curve.path)]
    if any(curve.moves for curve in own):
        action[HOME] = home_of(armature, own)
    if not options.nla_strip:
        installing.as_active_action(changes, armature, action)
        return []
    notes = installing.as_strip(changes, armature, action, options.blend_frames)
    if options.blend_frames:
        match_rotations(armature, action, *map(int, action.frame_range))
    return notes
