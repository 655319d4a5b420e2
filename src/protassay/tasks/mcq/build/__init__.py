"""Building and checking four-choice questions."""
