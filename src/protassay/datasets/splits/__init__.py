"""Splits with no relatives on different sides."""
