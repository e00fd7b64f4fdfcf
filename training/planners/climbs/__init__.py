"""Ways up a wall and on to its top, worked out from the body. Lengths are in leg lengths."""
