"""The ``convexsdf`` command. Each subcommand is a module that parses, calls the library and prints.

They import the library inside their functions, so that ``--help`` answers at once.
"""

import io
import sys

import typer

from .demo import demo
from .help import Command
from .kernel import kernel
from .regress import regress
from .smart import smart

app = typer.Typer(
    help="Convex modelling for asset pricing, with a certificate on every answer.",
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=Command)(demo)
app.command(cls=Command)(smart)
app.command(cls=Command)(regress)
app.command("options", cls=Command)(kernel)


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names the terminal cannot show
    app(prog_name="convexsdf")
