"""The files of a run folder. Blender reads them too, so this imports nothing."""

SETTINGS_NAME = "settings.json"
CREATURE_NAME = "creature.json"
METRICS_NAME = "metrics.jsonl"
CHECKPOINT_NAME = "checkpoint.safetensors"
POLICY_NAME = "policy.safetensors"
GENERATION_NAME = "generation.safetensors"
