"""Finds further tokens of known words: keyword spotting by example. docs/word-list.md has the
method."""
