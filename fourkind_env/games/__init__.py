"""What happens in a game with a person in it: the Controller, records and reviews."""
