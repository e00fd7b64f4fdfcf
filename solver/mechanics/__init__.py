"""Kinematics, dynamics and muscle geometry in NumPy, for authoring and planning."""
