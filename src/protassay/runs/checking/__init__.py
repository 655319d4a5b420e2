"""`verify`: working a finished run out again, and naming what differs."""
