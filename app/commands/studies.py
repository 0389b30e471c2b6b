"""Commands that plan and run a study."""

import typer

commands = typer.Typer()
