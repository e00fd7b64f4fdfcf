"""SI values in the scene's own units."""

import math

import bpy

POUND = 0.45359237  # kg


def unit_scale(scene: bpy.types.Scene, unit: str) -> float:
    """Blender multiplies a length or a mass by this before showing it."""
    settings = scene.unit_settings
    return 1.0 if settings.system == "NONE" else settings.scale_length ** {"LENGTH": 1, "MASS": 3}.get(unit, 0)


def mass_text(scene: bpy.types.Scene, kilograms: float) -> str:
    if scene.unit_settings.system == "IMPERIAL":
        pounds = kilograms / POUND
        return f"{short_number(pounds)} lb" if pounds < 2000 else f"{short_number(pounds / 2000)} tn"
    if kilograms >= 1000:
        return f"{short_number(kilograms / 1000)} t"
    return f"{short_number(kilograms * 1000)} g" if kilograms < 0.1 else f"{short_number(kilograms)} kg"


def short_number(value: float) -> str:
    """Whole numbers from ten up, and two significant digits below."""
    decimals = min(max(1 - math.floor(math.log10(abs(value))), 0), 6) if value else 0
    return f"{value:,.{decimals}f}"


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
