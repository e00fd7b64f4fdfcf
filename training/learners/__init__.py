"""Ways of improving a policy."""
