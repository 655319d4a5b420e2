"""From replies to grades, intervals and verdicts."""
