"""The DTW searches of the C++ core."""
