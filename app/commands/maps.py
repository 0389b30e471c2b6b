"""The command that turns a session into its result."""

import typer

commands = typer.Typer()
