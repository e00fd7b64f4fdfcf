"""What can be asked of a bake, and what it answers."""

import math
from dataclasses import dataclass

from ...solver.errors import ThewError, rounded, unknown

ONTO = ("controls", "deform")
ROOT_MOTIONS = ("in-place", "bone", "object", "hips")
MUSCLES = ("none", "properties", "meshes", "skin")
KEYS = ("all", "poses")
POSE_TOLERANCE = 0.01  # heights, unless another is given
GAME_SUFFIXES = (".glb", ".fbx")
NOTICEABLE = 0.01  # heights of error
LAST_FRAME = 1_048_574  # Blender's timeline ends here


@dataclass(frozen=True)
class BakeOptions:
    name: str = ""  # of the new action; by default the take's task
    onto: str = "controls"  # the same as "deform" on a rig without constraints
    root_motion: str = "bone"
    start_frame: int | None = None  # by default the scene's first
    begin: float = 0.0  # seconds into the take
    end: float | None = None
    bones: tuple[str, ...] | None = None  # key only these
    loop: bool = False
    strides: int | None = None  # in the loop; by default as few as close well
    tolerance: float = 0.0  # of key reduction, as a share of the creature's height; zero keys every frame
    markers: bool = True
    nla_strip: bool = False
    blend_frames: int = 8  # at each end of the strip
    muscles: str = "none"
    ground: bool = True  # add the take's ground as a mesh, if it is not the level floor or a mesh of the scene
    layer: bool = False  # an additive strip over what the rig plays; it fades in and out if `nla_strip` is set too
    keys: str = "all"
    twos: bool = False  # a new pose on every second frame only
    lead_leg: int | None = None  # a loop starts in the middle of this leg's stance
    squarely: bool = False  # the root does not turn, and a loop goes exactly ahead, back or aside, however slowly

    @property
    def step(self) -> int:
        """Frames from one pose to the next."""
        return 1 + self.twos

    def check(self) -> None:
        for what, value, known in (
            ("place to bake onto", self.onto, ONTO),
            ("root motion", self.root_motion, ROOT_MOTIONS),
            ("muscle output", self.muscles, MUSCLES),
            ("kind of keys", self.keys, KEYS),
        ):
            if value not in known:
                raise unknown(what, value, known)
        for holds, message in (
            (0 <= self.begin < math.inf, "the range must begin at zero seconds or later"),
            (self.end is None or self.end > self.begin, "the range must end after it begins"),
            (0 <= self.tolerance <= 0.1, "the tolerance must be from 0 to 10% of the creature's height"),
            (self.strides is None or self.strides >= 1, "a loop needs at least one stride"),
            (self.blend_frames >= 0, "a strip cannot blend over fewer than zero frames"),
            (self.bones is None or len(self.bones) > 0, "no bones are selected"),
            (abs(self.start_frame or 0) < LAST_FRAME, "the start frame is beyond Blender's timeline"),
            (not (self.layer and self.loop), "a layer follows your keys frame by frame, so it cannot be a loop"),
            (not (self.layer and self.twos), "a layer cannot hold the keys beneath it, so it cannot be on twos"),
            (
                not (self.layer and self.root_motion == "object"),
                "a layer leaves the object's own motion to your keys; let it travel on the root bone",
            ),
        ):
            if not holds:
                raise ThewError(message)

    def check_fit(self, suffix: str) -> None:
        """Whether a file of this kind can hold such a bake."""
        if suffix in GAME_SUFFIXES and (self.start_frame or 0) < 0:
            raise ThewError(f"a {suffix} file cannot start before frame zero")
        if suffix in GAME_SUFFIXES and (self.nla_strip or self.layer):
            raise ThewError(f"a {suffix} file cannot hold an NLA {'layer' if self.layer else 'strip'}")


@dataclass(frozen=True)
class BakeReport:
    action: str
    onto: str
    first_frame: int
    last_frame: int
    error: (
        float  # the farthest that the skin or a simulated bone plays from the take, as a share of the creature's height
    )
    worst_bone: str
    worst_frame: int
    speed: float  # over the ground, in metres a second at the creature's real size
    scene_speed: float  # the same in the scene's units a second
    keys: int  # on moving channels
    keys_before_reduction: int
    strides: int = 0  # in the loop
    fallbacks: tuple[str, ...] = ()  # where the controls could not reach the pose, and what was done
    notes: tuple[str, ...] = ()
    grounds: tuple[str, ...] = ()  # the objects that were added
    warnings: tuple[str, ...] = ()  # what is not as it was asked for; `lines` leaves them out

    def lines(self) -> list[str]:
        loop = f", a loop of {self.strides} stride{'s' * (self.strides > 1)}" if self.strides else ""
        removed = 1 - self.keys / max(self.keys_before_reduction, 1)
        place = "controls" if self.onto == "controls" else "deform bones"
        return [
            f'Baked "{self.action}" onto {place}, frames {self.first_frame} to {self.last_frame}{loop}',
            f'Largest error: {self.error:.2%} of height ("{self.worst_bone}", frame {self.worst_frame})',
            f"Speed: {self.speed:.2f} m/s ({rounded(self.scene_speed, 3)} scene units a second)",
            f"Keys: {self.keys:,}" + (f" ({removed:.0%} removed)" if self.keys < self.keys_before_reduction else ""),
            *self.fallbacks,
            *self.notes,
        ]
