"""Gaze recorded earlier, and the readers of EyeLink's ASC and EDF files."""
