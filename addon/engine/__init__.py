"""Finding, installing and talking to the engine. Nothing here waits for it, and nothing here needs bpy."""
