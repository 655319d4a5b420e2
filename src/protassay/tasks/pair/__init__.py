"""Pairs of proteins: whether they interact, or belong to one family."""
