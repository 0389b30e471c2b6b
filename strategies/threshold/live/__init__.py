"""The threshold exam with a person: where to look, what to flash, and whether it was seen."""
