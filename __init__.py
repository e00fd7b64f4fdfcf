"""Thew: muscle authoring and playback. This root is both the Blender extension and the pip package."""

from typing import Any


def register() -> None:
    # Imported here so that the engine can load this package where there is no Blender.
    from .addon import registration

    registration.register()


def unregister() -> None:
    from .addon import registration

    registration.unregister()


class glTF2ExportUserExtension:  # noqa: N801
    """Blender's glTF exporter looks for this name in each enabled add-on."""

    def pre_animation_switch_hook(self, obj: Any, *others: Any) -> None:
        from .addon.bake.gltf_hooks import put_back_kept

        put_back_kept(obj)

    def gather_gltf_hook(self, scene: int, scenes: list[Any], animations: list[Any], settings: Any) -> None:
        from .addon.bake.gltf_hooks import without_keepers

        animations[:] = without_keepers(animations)
