"""The Skin panel."""
