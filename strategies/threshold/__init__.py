"""Thresholds in dB on the 24-2 grid: strategies, their models and evaluation, and the live exam."""
