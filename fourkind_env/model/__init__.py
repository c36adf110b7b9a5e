"""The typed face of one table: cards, the game, its moves and its public facts."""
