"""The compiled half of a task. It works in the solver's units, a creature to a lane."""
