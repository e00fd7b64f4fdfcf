"""Plans the strokes of swimming, slithering and flying from a body. NumPy only, since the Train panel asks too."""
