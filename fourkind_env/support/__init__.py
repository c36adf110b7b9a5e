"""Errors, files and compiling: what any program needs. It knows nothing of cards."""
