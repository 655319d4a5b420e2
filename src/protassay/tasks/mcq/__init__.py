"""Multiple-choice questions about a protein, in any layout, and VenusX's about fragments."""
