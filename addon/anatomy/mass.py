"""Each body's mass, centre and inertia, from the points that fill its skin."""

from dataclasses import dataclass

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from .geometry import length
from .layout import Layout
from .plan import BonePlan, MassPlan

HOLLOW = 4  # points: a body with fewer inside it is a sheet, or has no skin
SHEET_THICKNESS, THINNEST_SHEET = 0.01, 0.005  # of its width, and heights: about that of a wing or a fin
LIGHTEST_BODY = 0.001  # of the whole volume: a lighter body would shake on its joint
COARSE = 200  # points: so few may lie in one plane, so each counts as a cube
LEAST_GYRATION = 1e-4  # heights, so that the inertia is positive about every axis
LEAST_TAPER = 1e-3  # relative density, so that the mass stays above zero


@dataclass(frozen=True)
class MassProperties:
    mass: float
    centre: Array
    inertia: Array  # (3, 3), about the centre
    volume: float


def mass_properties(layout: Layout, as_sized: bool = False) -> dict[int, MassProperties]:
    """Applies every setting of the plan but `heavier`, which must not make the muscles any stronger.

    `as_sized` gives the masses that the muscles are sized for.
    """
    settings = layout.settings
    masses = {b: _of_body(layout, b, (as_sized and settings[b].sized_for) or settings[b]) for b in layout.bodies}
    if layout.plan.total_mass is None:
        return masses
    if not layout.plan.total_mass > 0:
        raise ThewError("the total mass must be above zero")
    scale = layout.plan.total_mass / sum(solid.mass for solid in masses.values())
    return {body: MassProperties(b.mass * scale, b.centre, b.inertia * scale, b.volume) for body, b in masses.items()}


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
    return layout.flesh[body].volume < HOLLOW * layout.point_volume or not layout.point_volume


def _of_body(layout: Layout, body: int, settings: BonePlan | MassPlan) -> MassProperties:
    flesh = layout.flesh[body]
    points, volume, grain = flesh.inside, flesh.volume, 0.0
    if _is_hollow(layout, body):
        points = flesh.skin if len(flesh.skin) > 2 else np.linspace(layout.pivots[body], layout.far_end(body), 9)
        sides = np.sqrt(12 * np.linalg.eigvalsh(np.cov(points.T)).clip(0))
        grain = max(SHEET_THICKNESS * sides[2], THINNEST_SHEET * layout.height)
        whole = sum(each.volume for each in layout.flesh.values())
        volume = max(grain * max(sides[1], grain) * max(sides[2], grain), LIGHTEST_BODY * whole)
        grain = max(grain, np.sqrt(volume / max(sides[2], grain)) / 2)
    elif len(points) < COARSE:
        grain = layout.point_volume ** (1 / 3)
    shares = _taper(layout, body, points, settings.taper)
    mass = settings.density * volume * shares.mean() if settings.mass is None else settings.mass
    if not mass > 0:
        raise ThewError(f'the mass and density of "{layout.name(body)}" must be above zero')
    shares = shares / shares.sum()
    centre = shares @ points
    own_spread = grain**2 / 12 + (LEAST_GYRATION * layout.height) ** 2
    spread = (points - centre).T * shares @ (points - centre) + np.eye(3) * own_spread
    inertia = mass * (np.trace(spread) * np.eye(3) - spread)
    if settings.inertia is not None and settings.mass is not None:
        xx, yy, zz, xy, xz, yz = settings.inertia
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return MassProperties(float(mass), centre + layout.frames[body, :3, :3] @ settings.centre_offset, inertia, volume)


def _taper(layout: Layout, body: int, points: Array, taper: tuple[float, ...]) -> Array:
    profile = np.maximum(taper, LEAST_TAPER)
    if not len(profile):
        return np.ones(len(points))
    span = layout.far_end(body) - layout.pivots[body]
    along = (points - layout.pivots[body]) @ unit(span) / length(span)
    return np.interp(along, np.linspace(0, 1, len(profile)), profile)
