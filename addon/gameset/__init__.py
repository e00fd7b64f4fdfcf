"""A set of clips for a game: cutting them from performances, and writing them to one file with their table."""
