"""Playing a policy, and performing a directed shot with it."""
