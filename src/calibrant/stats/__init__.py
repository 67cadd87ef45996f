"""Arrays in, frozen results out. NumPy and SciPy only; no I/O."""
