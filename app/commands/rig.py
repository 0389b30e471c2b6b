"""Commands that set up and check the rig."""

import typer

commands = typer.Typer()
