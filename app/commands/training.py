"""Commands that import, simulate, train and evaluate."""

import typer

commands = typer.Typer()
