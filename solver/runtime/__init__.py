"""A batch's tables, threads, scenery and recording."""
