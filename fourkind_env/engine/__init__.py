"""The compiled engine: the rules, the observation and the heuristics, each written once.

Compiled code checks no bounds, so callers validate first. Nothing in here is public.
"""
