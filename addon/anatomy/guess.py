"""Auto Setup: a plan for any rig, keeping whatever the artist has set by hand."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array
from .facing import guess_facing
from .folding import folded_wings
from .geometry import REFLECT, as_vector, length, transformed
from .hinges import bend_axis, limb_of
from .humanoid import limb_bones
from .joints import guess_axes
from .layout import Layout
from .measure import Measure, Progress, counted_skins, measure_skin
from .placement import bone_frames, stance_from_pose, uprighting
from .plan import AxisPlan, BonePlan, Plan, with_edits
from .props import guess_meshes
from .relaxing import relaxed_poses
from .rig_data import RigData
from .routing import guess_muscles
from .segments import Segments, find_segments
from .stance import guess_stance, ik_rest_pose
from .sureness import least_sure
from .survey import Survey
from .upright import guess_up, stood_up

TOE_LEVEL = 0.03  # heights: a body of a foot with skin below it is stood on
HEAVY_TAIL = 0.08  # of the volume: a biped balances with a heavier tail, so muscles hold it. Any other is passive.
ALIKE_LIMBS = 0.25  # of a bone's length: twins that end further from each other's image get joints of their own


def guess_plan(
    rig: RigData,
    height: float | None = None,
    keep: Plan | None = None,
    measure: Measure | None = None,
    progress: Progress | None = None,
) -> Plan:
    """`keep` is an earlier plan, whose edited fields and hand-made muscles stay. A `height` counts as an edit.

    Beside the names of fields, a bone's `edited` may hold "axis_count": keep the number of axes and guess the rest.
    """
    keep, report = keep or Plan(), progress or (lambda share, what: None)
    plan = replace(with_edits(Plan(), keep), muscles=keep.muscles, removed_muscles=keep.removed_muscles)
    # A set-up with plain pairs keeps them, since its actions and its skin know them by name.
    plan = replace(plan, named_muscles=keep.named_muscles or not any(muscle.drives for muscle in keep.muscles))
    if height is not None:
        plan = replace(plan, height=height, edited=tuple(dict.fromkeys([*plan.edited, "height"])))
    if "meshes" not in plan.edited:
        plan = replace(plan, meshes=guess_meshes(rig) if rig.skins or measure is None else measure.meshes)
    measure = measure_skin(rig, plan.meshes, lambda share, what: report(0.7 * share, what), measure)

    report(0.7, "Finding the limbs")
    kept = {rig.bone_index[name]: bone for name, bone in keep.bones.items() if name in rig.bone_index and bone.edited}
    forced = [index for index, bone in kept.items() if "use" in bone.edited and bone.use == "body"] + limb_bones(rig)
    facing, survey, found = _read(rig, measure, plan, forced)
    if "up" not in plan.edited and (up := guess_up(rig, measure, found)):
        plan = replace(plan, up=up)
        facing, survey, found = _read(rig, measure, plan, forced)
    plan = replace(plan, facing=facing, bones=_guess_bodies(survey, found, kept), skin_signature=measure.signature)

    report(0.8, "Finding the stance and the joints")
    poses = ik_rest_pose(rig, measure) | folded_wings(survey, found) | relaxed_poses(survey, found)
    upright = uprighting(rig, plan.up)
    first_stance = stance_from_pose(rig, {rig.bone_names[bone]: upright @ pose for bone, pose in poses.items()})
    at_rest = Layout(rig, replace(plan, stance=first_stance), measure)
    bends = _bends(at_rest, survey)
    if "stance" not in plan.edited:
        plan = replace(plan, stance=guess_stance(at_rest, bends))
    local_bends = {body: at_rest.local_direction(body, axis) for body, axis in bends.items()}
    layout = Layout(rig, plan, measure)
    bends = {body: layout.direction(body, axis) for body, axis in local_bends.items()}
    plan = replace(plan, bones=plan.bones | _guess_joints(layout, survey, bends, kept))
    plan = replace(plan, notes=_notes(rig, plan), least_sure=least_sure(at_rest, survey))

    report(0.9, "Routing the muscles")
    plan = guess_muscles(rig, plan, measure)
    report(1.0, "Done")
    return plan


def _read(rig: RigData, measure: Measure, plan: Plan, forced: list[int]) -> tuple[Vector, Survey, Segments]:
    """The facing is that of the stance, as in a plan; the survey is of the rest pose, stood up."""
    standing, turn = stood_up(rig, plan.up), uprighting(rig, plan.up)[:3, :3]
    at_rest = as_vector(np.linalg.solve(turn, plan.facing)) if plan.facing else guess_facing(standing, measure)
    survey = Survey(standing, measure, at_rest, forced)
    return plan.facing or as_vector(turn @ at_rest), survey, find_segments(survey)


def _guess_bodies(survey: Survey, found: Segments, kept: dict[int, BonePlan]) -> dict[str, BonePlan]:
    rig, tree, names = survey.rig, found.tree, survey.rig.bone_names
    asked = {index: bone.use for index, bone in kept.items() if "use" in bone.edited}
    bodies = {part for part in tree.parents if asked.get(part, "body" if part in found.bodies else "merge") == "body"}
    order = tree.below(tree.root)
    root = next((part for part in order if part in bodies), tree.root)
    body_of = {-1: root}
    for part in order:
        body_of[part] = part if part in bodies else body_of[tree.parents[part]]
    # Toes that the artist has made bodies stand on the ground with their foot.
    soles = {body_of[part] for foot in found.feet for part in tree.below(foot) if part == foot or part in bodies}
    grounded = {body_of[part] for part in order if survey.lowest(part) < TOE_LEVEL}
    grounded |= {body_of[tree.parents[toe]] for toe in found.toes}
    soles = {body for body in soles if body in grounded or not soles & set(tree.below(body)[1:])}
    local = np.linalg.inv(survey.space @ bone_frames(rig))
    bones = {part: BonePlan("merge", names[body_of[receiver]]) for part, receiver in survey.root_controls.items()}
    for bone in set(np.flatnonzero(survey.measure.weighted).tolist()) - body_of.keys() - bones.keys():
        bones[bone] = BonePlan("merge", names[body_of[survey.part_for(bone)]])
    tail_volume = survey.volumes[[part for part in order if found.roles[part] == "tail"]].sum()
    loose_tail = len(found.feet) > 2 or (bool(found.feet) and tail_volume < HEAVY_TAIL)
    for part in order:
        if body_of[part] != part:
            bones[part] = BonePlan("merge", names[body_of[part]])
            continue
        twin, role = survey.twins.get(part, part), found.roles[part]
        is_toe = part in found.toes and body_of[tree.parents[part]] in soles
        at_head = length(tree.pivots[part] - survey.heads[part]) == 0
        bones[part] = BonePlan(
            parent="" if part == root else names[body_of[tree.parents[part]]],
            joint="passive" if (role == "tail" and loose_tail) or part in found.floppy else "driven",
            pivot=(0.0, 0.0, 0.0) if at_head else as_vector(transformed(local[part], tree.pivots[part])),
            role=role,
            foot=part in soles,
            toe=is_toe,
            gripper=(part in soles and not is_toe) or any(body_of[hand] == part for hand in found.hands),
            mirror=names[twin] if twin != part and twin in bodies else "",
        )
    for index, old in kept.items():
        bones[index] = with_edits(bones.get(index, BonePlan("merge")), old)
    return {names[index]: bones[index] for index in sorted(bones)}


def _mirrored_from(layout: Layout, body: int) -> int | None:
    """The left twin whose joint this right one should copy, if the two limbs really are alike."""
    twin = layout.twins.get(body)
    if twin is None or (layout.pivots[twin][1], body) < (layout.pivots[body][1], twin):
        return None
    spans = [layout.far_end(each) - layout.pivots[each] for each in (body, twin)]
    return twin if length(spans[0] - spans[1] * REFLECT) < ALIKE_LIMBS * length(spans[0]) else None


def _bends(layout: Layout, survey: Survey) -> dict[int, Array]:
    limbs = [body for body in layout.bodies if layout.role(body) in ("leg", "arm") and not layout.is_toe(body)]
    bends = {body: bend_axis(layout, survey, body) for body in limbs if limb_of(layout, body)[0] != body}
    return bends | {body: bends[twin] * -REFLECT for body in bends if (twin := _mirrored_from(layout, body)) in bends}


def _guess_joints(
    layout: Layout, survey: Survey, bends: dict[int, Array], kept: dict[int, BonePlan]
) -> dict[str, BonePlan]:
    counts = {index: len(bone.axes) for index, bone in kept.items() if "axis_count" in bone.edited}
    jointed = [body for body in layout.bodies if body != layout.root]
    turns = {body: guess_axes(layout, survey, body, bends.get(body), counts.get(body)) for body in jointed}
    for body in jointed:
        twin = _mirrored_from(layout, body)
        if twin in turns and len(turns[twin]) == len(turns[body]):
            turns[body] = [(axis * -REFLECT, reach) for axis, reach in turns[twin]]
    return {
        layout.name(body): replace(
            layout.settings[body],
            axes=tuple(AxisPlan(layout.local_direction(body, axis), reach) for axis, reach in turns[body]),
        )
        for body in jointed
        if "axes" not in layout.settings[body].edited
    }


def _notes(rig: RigData, plan: Plan) -> tuple[str, ...]:
    left_out = [skin.name for skin in counted_skins(rig, None) if skin.name not in (plan.meshes or ())]
    if left_out and "meshes" not in plan.edited:
        return (f"Left out as things it holds: {', '.join(left_out)}.",)
    return ()
