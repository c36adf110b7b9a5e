"""A training run's settings, folder and figures. Nothing here needs torch."""
