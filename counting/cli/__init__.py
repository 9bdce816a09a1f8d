"""The `counting` command. Each subcommand imports what it needs when it runs, so help is instant."""

import sys

import click

from counting import __version__
from counting.cli.compare import compare
from counting.cli.count import count
from counting.cli.hosting import deploy, serve
from counting.cli.research import evaluate, train
from counting.core.errors import CountingError, InputError


@click.group(
    commands=[serve, count, compare, evaluate, train, deploy],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def counting() -> None:
    """Count anything in a photo."""


def main(arguments: list[str] | None = None) -> int:
    """The exit status: 2 for bad input, 1 for any other failure, each with one line of reason."""
    try:
        return counting.main(arguments, "counting", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.Abort:
        return 130
    except click.ClickException as error:
        reason, status = error.format_message(), 2
    except (CountingError, OSError) as error:
        reason, status = str(error), 2 if isinstance(error, InputError) else 1
    print("counting:", *reason.split(), file=sys.stderr)
    return status
