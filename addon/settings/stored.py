"""Properties that are saved with the armature, and that a library override may change."""

from typing import Any

import bpy


def stored(kind: Any, name: str, description: str, **settings: Any) -> Any:
    return kind(name=name, description=description, override={"LIBRARY_OVERRIDABLE"}, **settings)


def number(name: str, description: str, default: float, least: float, most: float, **settings: Any) -> Any:
    return stored(bpy.props.FloatProperty, name, description, default=default, min=least, max=most, **settings)
