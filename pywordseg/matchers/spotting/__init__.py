"""Finds further tokens of known words: keyword spotting by example. docs/listening.md has the
method."""
