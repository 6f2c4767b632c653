"""Running the command line inside the test's process."""

from click.testing import CliRunner

from midge._cli import cli


def midge_command(*words, status=0):
    """The result, with `.stdout` and `.stderr`, of a command that must end with this status."""
    result = CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
