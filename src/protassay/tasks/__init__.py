"""The tasks, a folder each: `task.py` says what one must give, `parts.py` what it may, and `registry.py` lists them."""
