"""The console view. It holds no rule."""
