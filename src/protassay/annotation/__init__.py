"""Annotating new proteins from a knowledge base, and writing what was found."""
