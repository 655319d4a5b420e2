"""Measured values, such as the fitness of a variant or the melting point of a protein."""
