"""What to show next: threshold strategies, adaptive jumps and their evaluation."""
