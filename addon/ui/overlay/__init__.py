"""The creature drawn over its rig."""
