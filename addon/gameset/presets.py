"""What each game engine expects of a file of clips."""

import re
from dataclasses import dataclass

from ...solver.errors import ThewError
from ..bake.options import BakeOptions

GAME_RATE = 30  # frames a second, under every preset
_ONLY_FOR_ONE_TAKE = {
    "start_frame": "a start frame",
    "begin": "a range",
    "end": "a range",
    "bones": "chosen bones",
    "nla_strip": "NLA strips",
    "layer": "layers",
}


@dataclass(frozen=True)
class Preset:
    """Under any of them the creature stands at the origin, at its real size in metres, and faces glTF's +Z."""

    title: str
    suffix: str
    summary: str
    capitals: bool = False
    prefix: str = ""
    loop_suffix: str = ""
    needs_root: bool = False  # it takes root motion only from the skeleton's topmost bone

    def clip_name(self, name: str, loop: bool) -> str:
        words = re.findall(r"[^\W_]+", name)
        name = "_".join(word[0].upper() + word[1:] if self.capitals else word for word in words)
        return f"{self.prefix}{name}{self.loop_suffix * loop}"


PRESETS = {
    "godot": Preset(
        "Godot", ".glb", 'A .glb whose loops end in "-loop", so that they import as loops', loop_suffix="-loop"
    ),
    "unity": Preset("Unity", ".fbx", "An .fbx with one take for each clip", capitals=True),
    "unreal": Preset(
        "Unreal", ".fbx", 'An .fbx whose clips begin with "AS_"', capitals=True, prefix="AS_", needs_root=True
    ),
}


def check_set(suffix: str, preset: Preset | None, options: BakeOptions) -> None:
    """Refuse, before any long work, what a set cannot be."""
    if preset and suffix != preset.suffix:
        raise ThewError(f"the preset for {preset.title} writes a {preset.suffix} file, and not a {suffix}")
    if preset and preset.needs_root and options.root_motion == "object":
        raise ThewError(f"{preset.title} takes root motion from the root bone, and not from the object")
    for name, what in _ONLY_FOR_ONE_TAKE.items():
        if getattr(options, name) != getattr(BakeOptions, name):
            raise ThewError(f"a game set is whole clips that start at zero, so it cannot have {what}")
