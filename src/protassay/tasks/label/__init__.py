"""One or several labels for a protein or fragment: EC numbers, InterPro entries, or classes with names."""
