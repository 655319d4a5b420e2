"""Simple learners on a model's frozen vectors: a linear probe, and a transfer from the nearest neighbours."""
