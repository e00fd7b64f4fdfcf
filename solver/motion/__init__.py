"""From the poses of an artist's action to a clip that a body with weight can perform. NumPy only."""
