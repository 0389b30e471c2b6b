"""Commands that find and annotate sessions."""

import typer

commands = typer.Typer()
