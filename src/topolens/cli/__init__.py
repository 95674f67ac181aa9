"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from topolens.errors import ConflictError, ForbiddenError, InputError, NotFoundError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, NotFoundError, ForbiddenError, ConflictError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="topolens")
def main() -> None:
    """A team workspace for looking inside language models."""


for _found in pkgutil.iter_modules(__path__):
    for _command in getattr(import_module(f"{__name__}.{_found.name}"), "COMMANDS", ()):
        main.add_command(_command)
