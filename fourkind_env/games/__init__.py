"""A game with a person in it, its record and its sentences: no terminal and no pygame."""
