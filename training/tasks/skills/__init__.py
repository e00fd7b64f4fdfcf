"""A module for each family of skills: its tasks, and the terms that only they need. `catalogue` lists them."""
