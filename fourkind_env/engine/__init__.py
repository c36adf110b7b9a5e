"""The compiled engine: the rules, the observation, the heuristics and our networks, each once.

Compiled code checks no bounds, so callers validate first. Nothing in here is public.
"""
