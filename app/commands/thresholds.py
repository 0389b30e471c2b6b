"""Commands that fit and evaluate threshold strategies."""

import typer

commands = typer.Typer()
