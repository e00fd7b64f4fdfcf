"""Run folders, checkpoints and policy files."""
