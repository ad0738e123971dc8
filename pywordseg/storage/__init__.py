"""Writing files safely, and keeping large arrays and finished work on disk."""
