"""What stands behind ``fourkind serve``: visitors, their games on disk, and studies."""
