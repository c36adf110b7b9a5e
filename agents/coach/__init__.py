"""Winning chances, hints and reviews."""
