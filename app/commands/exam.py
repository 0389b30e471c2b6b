"""Commands that record an exam."""

import typer

commands = typer.Typer()
