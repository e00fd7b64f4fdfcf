"""The files of a run folder. Blender reads them too, so this imports nothing."""

SETTINGS_NAME = "settings.json"
CREATURE_NAME = "creature.json"
METRICS_NAME = "metrics.jsonl"
CHECKPOINT_NAME = "checkpoint.safetensors"
POLICY_NAME = "policy.safetensors"
MOVES_NAME = "moves"  # a folder, with a run for each of a repertoire's moves
GENERATION_NAME = "generation.safetensors"
