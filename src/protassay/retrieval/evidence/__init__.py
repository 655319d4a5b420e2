"""The kinds of evidence that a reference set can give about a query, behind the protocol in `kind.py`."""
