"""Splits with no relatives on different splits."""
