"""The window view. It holds no rule."""
