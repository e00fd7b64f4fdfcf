"""How a rig is wired: which bones depend on which, through parents, constraints and drivers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

import bpy

from ..rig.actions import BONE_PATH, bone_in_path
from ..rig.meshes import bound_meshes
from .curves import TRANSFORM_PROPERTIES

_IK_RESTRAINTS = [kind + axis for kind in ("lock_ik_", "use_ik_limit_") for axis in "xyz"]


def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


def is_transform(path: str) -> bool:
    return BONE_PATH.sub("", path).removeprefix(".") in TRANSFORM_PROPERTIES


@dataclass(frozen=True)
class Link:
    """One constraint."""

    owner: str
    kind: str
    path: str
    bones: tuple[str, ...]  # those that it moves directly: its owner, or a chain from the tip up
    live: bool  # it has an effect as the rig is now set
    off: tuple[str, float] | None  # the path and value of a key that turns it off, unless drivers rule them all
    target: str | None  # only a bone of this armature counts
    local: bool  # it reads the target's own channels, and not where the target is
    adds: tuple[bool, bool, bool] | None = None  # the axes on which it adds the target's own turn to the owner's
    adds_first: bool = False
    replaces: bool = False  # the owner's whole transform, however the rig is switched
    pole: str | None = None
    pole_angle: float = 0.0
    pole_place: tuple[float, ...] | None = None  # in the armature's space, of a pole that is an object and no bone

    @property
    def is_chain(self) -> bool:
        return self.kind in ("IK", "SPLINE_IK")


@dataclass(frozen=True)
class Switch:
    """A custom property that drives a constraint, such as an IK/FK slider."""

    path: str
    name: str
    value: float
    two_way: bool  # it runs from 0 to 1
    bones: frozenset[str]  # whose constraints it drives


class Wiring:
    def __init__(self, armature: bpy.types.Object) -> None:
        self._armature = armature
        drivers = [each for each in getattr(armature.animation_data, "drivers", ()) if not each.mute]
        self.driven = {driver.data_path for driver in drivers}
        self.links: list[Link] = []
        self._needs = {bone.name: {bone.parent.name} if bone.parent else set() for bone in armature.pose.bones}
        for bone in armature.pose.bones:
            for constraint in bone.constraints:
                link = self._link(bone, constraint)
                self.links.append(link)
                for name in link.bones:
                    self._needs[name] |= {*self._bones_read_by(constraint), *link.bones}
        self._pushed = {bone_in_path(path) for path in self.driven if is_transform(path)}
        self._pushed.update(name for link in self.links for name in link.bones)
        self._restraints = {
            bone.name: [f"{bone_path(bone.name)}.{switch}" for switch in _IK_RESTRAINTS if getattr(bone, switch)]
            for bone in armature.pose.bones
        }
        self._sources: dict[str | None, set[str]] = {}  # the bones that each bone's drivers read, or the object's
        for driver in drivers:
            targets = (target for each in driver.driver.variables for target in each.targets if target.id == armature)
            read = {name for target in targets for name in (bone_in_path(target.data_path), target.bone_target) if name}
            if ".bbone_" not in driver.data_path:
                self._sources.setdefault(bone_in_path(driver.data_path), set()).update(read & self._needs.keys())
        self.switches = self._follow_drivers(drivers)

    def upstream(self, names: Iterable[str]) -> set[str]:
        """These bones and every bone that can move them."""
        found, waiting = set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in found:
                found.add(name)
                waiting += self._needs[name]
        return found

    def with_sources(self, names: set[str]) -> set[str]:
        """These bones and all that it takes to evaluate them, such as a bone that only holds their switches."""
        while True:
            read = {source for name in (None, *names) for source in self._sources.get(name, ())}
            if read <= names:
                return names
            names = self.upstream(names | read)

    def is_plain(self, names: set[str]) -> bool:
        """Whether only their own keys and their parents move these bones."""
        return self._pushed.isdisjoint(names)

    def is_overruled(self, name: str) -> bool:
        """Whether a constraint always replaces the whole of its transform, so that its own channels do nothing."""
        return not any(name in read for read in self._sources.values()) and any(
            link.replaces for link in self.links if link.owner == name
        )

    def ik_restraints(self, names: Iterable[str]) -> list[str]:
        """The paths of the axis locks and limits that these bones have switched on for IK."""
        return [path for name in names for path in self._restraints[name]]

    def has_dependants(self, simulated: Collection[str]) -> bool:
        """Whether some of the skin needs the controls even when the simulated bones are keyed themselves."""
        bones, own = self._armature.data.bones, set(simulated)
        groups = {group.name for mesh in bound_meshes(self._armature) for group in mesh.vertex_groups}
        shaping = {bone.name for bone in bones if bone.use_deform and bone.name in groups}
        for bone in (bones[name] for name in shaping | own if bones[name].bbone_segments > 1):
            shaping |= {each.name for each in (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end) if each}
        shaping |= {child.parent_bone for child in self._armature.children if child.parent_bone in bones}
        for name in shaping - own:
            chain = takewhile(
                lambda each: each not in own, [name, *(each.name for each in bones[name].parent_recursive)]
            )
            if not self.is_plain(set(chain)):
                return True
        return False

    def _own_bone(self, target: bpy.types.ID | None, name: str) -> str | None:
        return name if target == self._armature and name in self._needs else None

    def _bones_read_by(self, constraint: bpy.types.Constraint) -> set[str]:
        pairs = [(each.target, each.subtarget) for each in getattr(constraint, "targets", ())]
        for target, name in (
            ("target", "subtarget"),
            ("pole_target", "pole_subtarget"),
            ("space_object", "space_subtarget"),
        ):
            pairs.append((getattr(constraint, target, None), getattr(constraint, name, "")))
        return {name for target, name in pairs if self._own_bone(target, name)}

    def _link(self, bone: bpy.types.PoseBone, constraint: bpy.types.Constraint) -> Link:
        path = f'{bone_path(bone.name)}.constraints["{bpy.utils.escape_identifier(constraint.name)}"]'
        chain = [bone.name]
        use_tail = getattr(constraint, "use_tail", True)
        if constraint.type in ("IK", "SPLINE_IK"):
            chain = [*chain, *(each.name for each in bone.parent_recursive)][0 if use_tail else 1 :]
            chain = chain[: constraint.chain_count or None]
        off = None
        if f"{path}.influence" not in self.driven:
            off = f"{path}.influence", 0.0
        elif not {f"{path}.mute", f"{path}.enabled"} & self.driven:
            off = f"{path}.mute", 1.0
        live = not constraint.mute and constraint.influence > 0
        target = self._own_bone(getattr(constraint, "target", None), getattr(constraint, "subtarget", ""))
        local = constraint.target_space.startswith("LOCAL")
        link = Link(bone.name, constraint.type, path, tuple(chain), live, off, target, local)
        copies = constraint.type == "COPY_ROTATION" and local and constraint.owner_space == "LOCAL"
        if copies and constraint.mix_mode != "REPLACE" and constraint.influence == 1 and live:
            axes = constraint.use_x, constraint.use_y, constraint.use_z
            if not (constraint.invert_x or constraint.invert_y or constraint.invert_z):
                return replace(link, adds=axes, adds_first=constraint.mix_mode != "AFTER")
        if constraint.type == "COPY_TRANSFORMS" and constraint.mix_mode == "REPLACE" and constraint.influence == 1:
            switched = {f"{path}.{setting}" for setting in ("influence", "mute", "enabled")} & self.driven
            return replace(link, replaces=live and target not in (None, bone.name) and not switched)
        if constraint.type != "IK":
            return link
        pole = self._own_bone(constraint.pole_target, constraint.pole_subtarget)
        place = None
        if constraint.pole_target == self._armature and not pole:
            place = (0.0, 0.0, 0.0)
        elif constraint.pole_target and not pole:
            place = tuple(self._armature.matrix_world.inverted_safe() @ constraint.pole_target.matrix_world.translation)
        return replace(link, pole=pole, pole_angle=constraint.pole_angle, pole_place=place)

    def _follow_drivers(self, drivers: list[bpy.types.FCurve]) -> list[Switch]:
        switched: dict[str, set[str]] = {}
        for driver in drivers:
            bone = bone_in_path(driver.data_path)
            constraint = ".constraints[" in driver.data_path
            if bone is None or bone not in self._needs or not (constraint or is_transform(driver.data_path)):
                continue
            for variable in driver.driver.variables:
                for target in (each for each in variable.targets if each.id == self._armature):
                    path = target.data_path if variable.type == "SINGLE_PROP" else ""
                    if path.endswith('"]') and path not in self.driven:
                        switched.setdefault(path, set()).add(bone)
                    else:
                        self._needs[bone] |= {bone_in_path(path) or target.bone_target} & self._needs.keys()
        switches = (self._switch(path, bones) for path, bones in switched.items())
        return [switch for switch in switches if switch]

    def _switch(self, path: str, bones: set[str]) -> Switch | None:
        owner_path, _, name = path.removesuffix('"]').rpartition('["')
        try:
            value = self._armature.path_resolve(path)
            owner = self._armature.path_resolve(owner_path) if owner_path else self._armature
            limits = owner.id_properties_ui(bpy.utils.unescape_identifier(name)).as_dict()
        except (ValueError, KeyError, TypeError, AttributeError):  # the driver reads something that is gone
            return None
        if not isinstance(value, int | float):
            return None
        ranges = [(limits.get(kind + "min"), limits.get(kind + "max")) for kind in ("", "soft_")]
        two_way = isinstance(value, bool) or (isinstance(value, float) and 0 <= value <= 1) or (0, 1) in ranges
        label = f"{owner.name}: {name}" if hasattr(owner, "name") else name
        return Switch(path, label, float(value), two_way and not limits.get("items"), frozenset(bones))
