"""One table in Python's terms: cards, the game, its moves and its public facts."""
