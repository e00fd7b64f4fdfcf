"""The creature: its description, its file, its validation and check, and its MJCF. NumPy only."""
