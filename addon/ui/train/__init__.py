"""Training from the sidebar."""
