"""Stored settings, panels, operators, tools and overlays."""
