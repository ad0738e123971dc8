"""Decoding, levels, voice activity detection and duplicates."""
