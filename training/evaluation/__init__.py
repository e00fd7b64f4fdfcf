"""Scoring a policy on episodes that training never saw."""
