"""The compiled solver. docs/computation.md walks through it."""
