"""Each body's mass, centre and inertia, from the points that fill its skin."""

from dataclasses import dataclass

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from . import recipe
from .geometry import length
from .layout import Layout
from .plan import BonePlan, MassPlan

SHEET_THICKNESS = 0.01  # of a flat part's width


@dataclass(frozen=True)
class Bulk:
    mass: float
    centre: Array
    inertia: Array  # (3, 3), about the centre
    volume: float


def body_bulks(layout: Layout, as_sized: bool = False) -> dict[int, Bulk]:
    """With every setting of the plan applied but `heavier`, which the muscles are not meant to know about.

    `as_sized` gives the masses that the muscles are sized for.
    """
    wishes = {body: layout.settings[body] for body in layout.bodies}
    bulks = {body: _bulk(layout, body, (as_sized and wish.sized_for) or wish) for body, wish in wishes.items()}
    if layout.plan.total_mass is None:
        return bulks
    if not layout.plan.total_mass > 0:
        raise ThewError("the total mass must be above zero")
    scale = layout.plan.total_mass / sum(bulk.mass for bulk in bulks.values())
    return {body: Bulk(b.mass * scale, b.centre, b.inertia * scale, b.volume) for body, b in bulks.items()}


def mass_notes(layout: Layout) -> list[str]:
    """What was wrong with the skin, and what was done about it."""
    hollow = [body for body in layout.bodies if _is_hollow(layout, body) and layout.settings[body].mass is None]
    faults = layout.measure.faults
    remedies = [
        (faults["open"], "The skin is open at {}; its mass is what it would hold if closed."),
        (faults["inside out"], "The skin is inside out at {}; it was measured as if it were not."),
        (faults["unweighted"], "Some vertices near {} have no weights. They count as mass there, but will not move."),
        ([b for b in hollow if len(layout.flesh[b].skin)], "The skin is flat or very thin at {}; it got a thickness."),
        ([b for b in hollow if not len(layout.flesh[b].skin)], "No skin is weighted to {}; it got a small mass."),
    ]
    notes = [text.format(", ".join(f'"{layout.name(b)}"' for b in bones)) for bones, text in remedies if len(bones)]
    if not layout.measure.meshes:
        notes.append("There is no skin, so the thickness of every limb was estimated from the bones.")
    return notes


def _is_hollow(layout: Layout, body: int) -> bool:
    return layout.flesh[body].volume < 4 * layout.point_volume or not layout.point_volume


def _bulk(layout: Layout, body: int, settings: BonePlan | MassPlan) -> Bulk:
    flesh = layout.flesh[body]
    points, volume, grain = flesh.inside, flesh.volume, 0.0
    if _is_hollow(layout, body):
        points = flesh.skin if len(flesh.skin) > 2 else np.linspace(layout.pivots[body], layout.far_end(body), 9)
        sides = np.sqrt(12 * np.linalg.eigvalsh(np.cov(points.T)).clip(0))
        grain = max(SHEET_THICKNESS * sides[2], 0.005 * layout.height)
        whole = sum(each.volume for each in layout.flesh.values())
        volume = max(grain * max(sides[1], grain) * max(sides[2], grain), recipe.LIGHTEST_BODY * whole)
        grain = max(grain, np.sqrt(volume / max(sides[2], grain)) / 2)
    elif len(points) < 200:
        grain = layout.point_volume ** (1 / 3)  # so few points may lie in one plane
    shares = _taper(layout, body, points, settings.taper)
    mass = settings.density * volume * shares.mean() if settings.mass is None else settings.mass
    if not mass > 0:
        raise ThewError(f'the mass and density of "{layout.name(body)}" must be above zero')
    shares = shares / shares.sum()
    centre = shares @ points
    spread = (points - centre).T * shares @ (points - centre) + np.eye(3) * (
        grain**2 / 12 + (1e-4 * layout.height) ** 2
    )
    inertia = mass * (np.trace(spread) * np.eye(3) - spread)
    if settings.inertia is not None and settings.mass is not None:
        xx, yy, zz, xy, xz, yz = settings.inertia
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return Bulk(float(mass), centre + layout.frames[body, :3, :3] @ settings.centre_offset, inertia, volume)


def _taper(layout: Layout, body: int, points: Array, taper: tuple[float, ...]) -> Array:
    profile = np.maximum(taper, 1e-3)
    if not len(profile):
        return np.ones(len(points))
    span = layout.far_end(body) - layout.pivots[body]
    along = (points - layout.pivots[body]) @ unit(span) / length(span)
    return np.interp(along, np.linspace(0, 1, len(profile)), profile)
