"""The options of every command that reads data."""

import click

# Passes `pictures: str | None` to the command, for `open_data`.
data_options = click.option(
    "--pictures",
    metavar="RANGE",
    help="What pixels become, for pictures and uint8 arrays: a range such as 0..1, -1..1 or 0..255; "
    "imagenet; or MEAN/DEVIATION such as 0.1307/0.3081.",
)
