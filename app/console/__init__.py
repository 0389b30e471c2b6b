"""The operator's console. It wires widgets to what the command line does, and holds no logic of its own."""
