"""Knowledge bases: reference sets on disk."""
