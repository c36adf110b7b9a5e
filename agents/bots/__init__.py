"""Every kind of bot, and the specs that name them."""
