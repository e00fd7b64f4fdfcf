"""Performing a list of beats with a repertoire: checking them, steering through them, and searching for a good take."""
