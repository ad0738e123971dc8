"""Fragments and segmentations against gold."""
