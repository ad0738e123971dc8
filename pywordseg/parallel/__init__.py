"""Threads, helper processes and Dask. Nothing here knows of speech."""
