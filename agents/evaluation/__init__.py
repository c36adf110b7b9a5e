"""Measuring bots against one another."""
