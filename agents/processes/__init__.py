"""Other processes: workers for our own code, and a watched, confined one for a stranger's bot."""
