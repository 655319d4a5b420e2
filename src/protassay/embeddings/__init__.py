"""Protein embeddings, from an encoder or a file, and nearest neighbours among them."""
