"""Reading hands, what moves are worth and why, and what a bot makes of them."""
