"""Planners. Each knows one kind of motion, and makes a reference of it."""
