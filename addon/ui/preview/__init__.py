"""Playing a policy on the rig, in the viewport."""
