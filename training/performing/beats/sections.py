"""Which section performs each beat, and going through them all beforehand."""

from ....solver.errors import ThewError
from .abilities import TRAVEL
from .climbing import Approaching, Climbing, motion_at
from .cruising import Cruising
from .ensemble import Ensemble
from .moving import Falling, Moving
from .script import CLIMB, FALL, GETUP, MOST_SECONDS, POSE, STAND, blaming
from .section import Section
from .staging import Position, Staging
from .standing import Posing, Standing
from .travelling import Travelling


def section_at(staging: Staging, start: Position, strict: bool = False) -> Section:
    kinds: dict[str, type[Section]] = {STAND: Standing, POSE: Posing, FALL: Falling}
    kinds[CLIMB] = Climbing if start.site else Approaching
    kinds |= dict.fromkeys(staging.abilities.cruises, Cruising)
    kind = Travelling if staging.travels(start.beat) else kinds.get(staging.kinds[start.beat], Moving)
    return kind(staging, start, strict)


def hand_over(ensemble: Ensemble, staging: Staging, start: Position) -> None:
    """To the network that performs the section that begins here."""
    kind, site = staging.kinds[start.beat], start.site
    if site and kind == CLIMB:
        ensemble.follow(kind, motion_at(staging, site))
        ensemble.hand_to(kind, site.heading, (site.place.real, site.place.imag, site.level))
    elif staging.cruises(start.beat):
        ensemble.hand_to(staging.abilities.stroke_skill)
    else:
        ensemble.hand_to(kind if kind in staging.abilities.moves and kind != CLIMB else TRAVEL)


def check_shot(staging: Staging, position: Position) -> float:
    """Refuses the first beat that cannot be done, without simulating. Returns the time that they all take."""
    kinds = staging.kinds
    while position.beat < len(staging.beats):
        index = position.beat
        with blaming(index, staging.beats[index]):
            if kinds[index - 1] == FALL and kinds[index] not in (FALL, GETUP):
                raise ThewError('it is lying down by then; put a "getup" before it')
        position = section_at(staging, position, strict=True).end
    if (seconds := position.time * staging.abilities.units.time) > MOST_SECONDS:
        raise ThewError(f"its beats take {seconds:.0f} s, and a shot lasts at most {MOST_SECONDS:g}")
    return position.time
