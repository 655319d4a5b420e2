"""`data build`: from the files of databases to a task's table."""
