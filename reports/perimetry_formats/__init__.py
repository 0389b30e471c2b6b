"""A threshold result in the formats of other perimetry software."""
