"""One exam, from its request to its saved session."""
