"""The tracking exam that chooses each jump for the person in the chair."""
