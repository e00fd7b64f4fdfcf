"""Plain arrays to a creature: tree, mass, joints, colliders and muscles. NumPy only; no bpy."""
