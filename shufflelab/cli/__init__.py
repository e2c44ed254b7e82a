"""The `shufflelab` command. Each public module here is a subcommand, and so is each pipeline."""

import importlib
import importlib.util
import pkgutil
import sys
from functools import cached_property
from typing import Any

import click

from shufflelab.errors import ShufflelabError

_PIPELINES = "pipelines"

# nbformat and nbgrader would spend a second on importing this optional checker, and never call it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


class _Pipeline(click.Group):
    """Looks for its commands only when asked, since the student's kit has few of them."""

    @cached_property
    def _commands(self) -> dict[str, click.Command]:
        module = f"{_PIPELINES}.{self.name}.cli"
        if not importlib.util.find_spec(module):
            from shufflelab.labs import require_instructor

            require_instructor(f"The command `shufflelab {self.name}`")
        return dict(importlib.import_module(module).command.commands)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._commands.get(cmd_name)


def _modules(package: str) -> list[str]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [each.name.replace("_", "-") for each in found if not each.name.startswith("_")]


class _Commands(click.Group):
    """Imports a subcommand only when it is asked for, since some take a second to import."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*_modules(__name__), *_modules(_PIPELINES)])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _modules(_PIPELINES):
            about = importlib.import_module(f"{_PIPELINES}.{cmd_name}").__doc__
            return _Pipeline(cmd_name, help=about)
        if cmd_name not in _modules(__name__):
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ShufflelabError as error:
            raise click.ClickException(str(error)) from error


@click.group("shufflelab", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="shufflelab")
def main() -> None:
    """A big-data course in a box."""
