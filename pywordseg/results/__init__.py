"""A finished run, its labels and its provenance; sweeps; saved models."""
