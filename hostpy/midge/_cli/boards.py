import json

import click

import midge
from midge._cli.options import json_option
from midge._cli.table import print_table


@click.command("boards")
@json_option
def command(as_json: bool) -> None:
    """List the boards, and how far each has been shown to work."""
    boards = midge.boards()
    if as_json:
        click.echo(json.dumps(boards, indent=2))
        return
    print_table(
        ["board", "core", "MHz", "flash KiB", "RAM KiB", "arena bytes", "shown"],
        [
            [
                board["name"],
                board["cpu"],
                round(board["clock_hz"] / 1e6) if board["clock_hz"] else "",
                board["flash_bytes"] // 1024,
                board["ram_bytes"] // 1024,
                board["arena_bytes"],
                board["shown"],
            ]
            for board in boards
        ],
        longest=100,
    )
