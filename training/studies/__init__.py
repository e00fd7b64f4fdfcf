"""Many trainings from one file: creatures, by settings, by seeds."""
