"""The takes of the active rig: their list, their ghosts, and what can be done with one."""
