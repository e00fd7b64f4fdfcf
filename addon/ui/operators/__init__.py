"""Operators. They only call: the work is in the edits, the anatomy and the solver."""
