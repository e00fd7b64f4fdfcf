"""Muscles that show in the skin: shape keys, and the keyed properties that drive them."""
