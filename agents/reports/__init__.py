"""What the coach finds in one saved game, and in a folder of them."""
