"""The exam loop, the console and the command line: wiring only."""
