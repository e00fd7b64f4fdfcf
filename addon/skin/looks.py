"""The artist's settings for the skin. `settings.skin` stores them."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

MOST_SHAPES = 256
MOST_AMOUNT = 10.0
Colours = Literal["none", "attribute", "material"]
COLOURS: tuple[Colours, ...] = get_args(Colours)


@dataclass(frozen=True)
class Look:
    """Of one muscle, or of all."""

    amount: float = 1.0  # times the height of the bulge
    spread: float = 1.0  # times its width
    jiggle: float = 1.0
    peak: float = 0.0  # moves the fullest place towards the origin (-1) or the insertion (1)
    length: float = 1.0  # times the length of the bulge
    mask: str = ""  # a vertex group: it shows only as far as that is painted
    sculpt: str = ""  # a shape key of the artist's, to use in place of the bulge
    mirrored: tuple[str, ...] = ()  # which of `mask` and `sculpt` were made for the other side


@dataclass(frozen=True)
class Looks:
    whole: Look = Look()
    muscles: dict[str, Look] = field(default_factory=dict)
    meshes: dict[str, bool] = field(default_factory=dict)  # whether each is flesh; the others are guessed
    most_shapes: int = 32
    colours: Colours = "none"

    def own(self, muscle: str) -> Look:
        return self.muscles.get(muscle, Look())

    def of(self, muscle: str) -> Look:
        """Its own, with the numbers of the whole creature's."""
        own, whole = self.own(muscle), self.whole
        factors = {name: getattr(own, name) * getattr(whole, name) for name in ("amount", "spread", "jiggle", "length")}
        return replace(own, peak=min(max(own.peak + whole.peak, -1), 1), **factors)

    def changed(self, muscle: str, twin: str, setting: str, value: object) -> "Looks":
        """With one setting changed for a muscle, and for its `twin` unless that is empty."""
        muscles = dict(self.muscles)
        for name in filter(None, (twin, muscle)):
            look = self.own(name)
            mirrored = set(look.mirrored) - {setting}
            mirrored |= {setting} if name != muscle and value and isinstance(value, str) else set()
            muscles[name] = replace(look, **{setting: value, "mirrored": tuple(sorted(mirrored))})  # type: ignore[arg-type]
        return replace(self, muscles={name: look for name, look in muscles.items() if look != Look()})

    def renamed(self, old: str, new: str) -> "Looks":
        return replace(self, muscles={new if name == old else name: look for name, look in self.muscles.items()})
