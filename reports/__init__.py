"""Figures and the printed page."""
