"""The overlay's palette, in sRGB with opacity."""

Colour = tuple[float, float, float, float]

RELAXED: Colour = (0.66, 0.2, 0.22, 1.0)
TENSE: Colour = (1.0, 0.85, 0.2, 1.0)
TENDON: Colour = (0.88, 0.83, 0.78, 1.0)
CHOSEN: Colour = (0.3, 0.62, 1.0, 1.0)  # blue, so that it is never taken for activation
GHOST: Colour = (0.45, 0.75, 1.0, 0.55)

ACTIVE: Colour = (1.0, 0.67, 0.25, 1.0)
COLLIDER: Colour = (0.4, 0.8, 0.9, 0.4)
FOOT: Colour = (0.45, 0.95, 0.45, 0.8)
AXES: tuple[Colour, ...] = ((1.0, 0.3, 0.38, 1.0), (0.55, 0.86, 0.1, 1.0), (0.25, 0.6, 1.0, 1.0))
NEEDLE: Colour = (1.0, 1.0, 1.0, 1.0)
STEADY: Colour = (0.3, 0.95, 0.45, 1.0)
TIPPING: Colour = (1.0, 0.25, 0.2, 1.0)
