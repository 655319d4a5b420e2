"""Labelled proteins: storing them, finding them, and learning from them."""
