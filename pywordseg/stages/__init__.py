"""The steps of a run, each of which calls a plugin."""
