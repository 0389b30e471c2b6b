"""The EyeLink, through SR Research's pylink, and a stand-in for its host."""
