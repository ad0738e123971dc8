"""The way from recordings to frames."""
