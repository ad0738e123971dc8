"""Phone transcripts: their sound classes, and their segmentation into words."""
