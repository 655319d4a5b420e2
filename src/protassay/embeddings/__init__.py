"""Protein embeddings, and nearest neighbours among them."""
