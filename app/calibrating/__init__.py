"""Calibration of gaze, in the exam, and of the screen, before it."""
