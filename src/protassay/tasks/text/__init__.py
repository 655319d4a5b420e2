"""Protein to text: describe a sequence as an instruction asks."""
