"""Sessions in formats that other programs read, with or without what identifies a person."""
