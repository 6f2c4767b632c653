from typing import Any

import click

import midge
from midge._base.text import printable
from midge._cli.options import compile_options, model_argument


@click.command("export")
@model_argument
@click.option("-o", "--output", required=True, type=click.Path(), metavar="DIR", help="The folder to write.")
@click.option("--name", help="What the header and every symbol are named after; by default, the model's file.")
@click.option("--agent", is_flag=True, help="Add the serial agent, for `verify --port` on your own firmware.")
@compile_options
def command(model: str, output: str, **options: Any) -> None:
    """Write a model as a self-contained C library."""
    header = midge.export(model, output, **options)
    click.echo(f"{printable(output)}: the interface is {printable(str(header))}")
