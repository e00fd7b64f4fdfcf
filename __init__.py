"""Thew: muscle authoring and playback. This root is both the Blender extension and the pip package."""


def register() -> None:
    # Imported here so that the engine can load this package where there is no Blender.
    from .addon import registration

    registration.register()


def unregister() -> None:
    from .addon import registration

    registration.unregister()
