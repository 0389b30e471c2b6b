"""Commands that print and export."""

import typer

commands = typer.Typer()
