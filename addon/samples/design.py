"""How a sample is described: bones, and the shapes that its skin is meshed over.

Metres, Z up, facing -Y, standing on z = 0. Only the middle and the left side (+X) are given;
a bone whose name ends in ".L" gets a twin.
"""

from dataclasses import dataclass, field
from typing import Any

from ...solver.body.creature import Vector
from .shapes import Shape
from .skin import other_side


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None
    head: Vector
    tail: Vector

    def mirrored(self) -> "Bone":
        head, tail = ((-x, y, z) for x, y, z in (self.head, self.tail))
        return Bone(other_side(self.name), self.parent and other_side(self.parent), head, tail)


@dataclass
class Design:
    spacing: float  # between the skin's vertices
    colour: Vector
    bones: dict[str, Bone] = field(default_factory=dict)
    shapes: list[Shape] = field(default_factory=list)
    joint_axes: dict[str, int] = field(default_factory=dict)  # overrules the automatic set-up; 0 merges the bone

    def bone(self, name: str, parent: str | None, tail: Vector, head: Vector | None = None) -> None:
        """Add a bone. Unless it is given a head, it starts at its parent's tail."""
        bone = Bone(name, parent, head or self.bones[str(parent)].tail, tail)
        self.bones[name] = bone
        if other_side(name) != name:
            self.bones[other_side(name)] = bone.mirrored()

    def along(self, bone: str, radii: tuple[float, float], **style: Any) -> None:
        """Add a shape along the whole of a bone."""
        self.shape(bone, self.bones[bone].head, self.bones[bone].tail, radii, **style)

    def shape(self, bone: str, start: Vector, end: Vector, radii: tuple[float, float], **style: Any) -> None:
        self.shapes.append(Shape(bone, start, end, radii, **style))

    def sphere(self, bone: str, centre: Vector, radius: float, **style: Any) -> None:
        self.shape(bone, centre, centre, (radius, radius), **style)
