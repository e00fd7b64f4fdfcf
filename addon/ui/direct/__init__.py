"""Directing: settings and scene objects that become a shot."""
