"""The session file: write, recover, read, import, export."""
