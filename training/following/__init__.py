"""Physics on the artist's own keys, with no training: muscles perform them, with an Assist that is always shown."""
