"""Reads the keys and the settings that a follow performs, and finishes its take for the bake."""
