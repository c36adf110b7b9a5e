"""Plumbing that any program needs: errors, files, text, processes. It knows nothing of cards."""
