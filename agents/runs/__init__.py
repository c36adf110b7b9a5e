"""Runs, groups and searches: their settings, folders and results. Nothing here needs torch."""
