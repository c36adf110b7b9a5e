"""Plumbing that any program needs: errors, files, text, Ctrl-C. It knows nothing of cards."""
