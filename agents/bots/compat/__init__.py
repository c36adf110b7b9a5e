"""Bots from other people's code: import isolation, and what can be told about an SB3 model.

Both are promised, and both guess. Nothing outside ``bots`` knows of them.
"""
