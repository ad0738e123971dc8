"""What is on disk, and who spoke when."""
