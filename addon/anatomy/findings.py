"""Checks a plan against its rig, for bones and meshes that have gone and for a skin that has changed."""

from ...solver.body.check import Finding
from .measure import same_skin, skin_signature
from .plan import Plan
from .rig_data import RigData


def plan_findings(rig: RigData, plan: Plan) -> list[Finding]:
    """A rig read without its skins is checked for its bones alone."""
    found = []
    for name, bone in plan.bones.items():
        if name not in rig.bone_index and bone.use == "body":
            message = (
                f'The bone "{name}" was deleted, so its body is left out. Restore it, or press Forget Deleted Bones.'
            )
            found.append(Finding("warning", message, name))
    for muscle in plan.muscles:
        if gone := [point.bone for point in muscle.path if point.bone not in rig.bone_index]:
            message = f'The muscle "{muscle.name}" is left out, since the bone "{gone[0]}" was deleted. '
            found.append(Finding("warning", message + "Attach it to another, or delete it.", muscle=muscle.name))
    if not rig.skins:
        return found
    root = next((name for name, bone in plan.bones.items() if bone.use == "body" and name in rig.bone_index), "")
    for name in sorted(set(plan.meshes or ()) - {skin.name for skin in rig.skins}):
        message = f'The mesh "{name}" is no longer bound to this armature. Bind it again, or press Measure Again.'
        found.append(Finding("warning", message, root))
    if plan.skin_signature and not same_skin(plan.skin_signature, skin_signature(rig, plan.meshes)):
        message = f'The skin has changed since it was measured, so the mass of "{root}" and the other bodies is stale. '
        found.append(Finding("warning", message + "Press Measure Again.", root))
    return found
