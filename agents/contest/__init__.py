"""A contest of other people's bots, which no entry can spoil."""
