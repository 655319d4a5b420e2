"""Protein sequence search."""
