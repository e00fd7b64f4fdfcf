"""Take to keyframes. `baking.bake_take` and `saving.bake_file` are the ways in; docs/baking.md is the manual."""
