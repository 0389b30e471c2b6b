"""Target paths, scotoma masks and protocols, and the one place that draws."""
