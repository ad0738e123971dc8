"""The public functions. They alone wire the stages together."""
