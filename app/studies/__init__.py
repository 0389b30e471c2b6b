"""Studies: who sits which scotoma in which order, and how far they have come."""
