"""Compiled networks, a different one for each creature. They know nothing of tasks, so each has its own cache."""
