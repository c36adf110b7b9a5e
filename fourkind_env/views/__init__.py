"""The views of a game: the console, the drawn table and the window. None holds a rule."""
