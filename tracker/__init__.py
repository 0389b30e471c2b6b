"""Gaze sources behind one interface, their clocks, gaze prediction and simulated observers."""
