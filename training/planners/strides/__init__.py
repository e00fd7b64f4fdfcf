"""Whole-body strides for any creature: their timing, a first guess from rules, and its optimisation."""
