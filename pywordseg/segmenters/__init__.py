"""The built-in segmenters of phone transcripts."""
