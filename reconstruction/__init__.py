"""From a recorded session to a field map: cleaning, events, the methods and their evaluation."""
