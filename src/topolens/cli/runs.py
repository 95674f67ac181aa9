"""Ask for a run of any kind, and wait for runs with a progress bar."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from topolens.cli.owner import as_owner, chosen_project, project_option

if TYPE_CHECKING:
    from topolens.models.runs.tables import Run


def wait_with_bar(wanted: Sequence["Run"], title: str) -> list["Run"]:
    from tqdm import tqdm

    from topolens.workers.waiting import wait

    layout = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed}{postfix}"
    with tqdm(total=1, desc=title, bar_format=layout, delay=0.5, mininterval=0.5, miniters=0) as bar:
        unfinished: set[str] = set()

        def show(chain: list["Run"]) -> None:
            unfinished.update(run.id for run in chain if run.status != "done")
            shares = [run.progress for run in chain if run.id in unfinished] or [1.0]
            bar.set_postfix_str(
                next((run.message for run in chain if run.status == "running"), ""), refresh=False
            )
            bar.update(sum(shares) / len(shares) - bar.n)

        return wait(wanted, show)


def _parameters(kind: str, assignments: Sequence[str]) -> dict[str, Any]:
    from topolens.workers.kind import kind_named

    fields, values = kind_named(kind).parameters.model_fields, {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise click.UsageError(f"Write parameters as name=value, not “{assignment}”.")
        values[name] = text
        # A field that takes text keeps it as typed, even if it looks like a number.
        if name in fields and fields[name].annotation not in (str, str | None):
            with suppress(ValueError):
                values[name] = json.loads(text)
    return values


@click.command()
@click.argument("kind")
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
@project_option
def run(kind: str, assignments: tuple[str, ...], project: str | None) -> None:
    """Make a run of any kind, wait for it, and print it as JSON."""
    from topolens import settings
    from topolens.workers.kind import page_of
    from topolens.workers.submit import prepare, submit

    values = _parameters(kind, assignments)
    with as_owner() as actor:
        of_inputs = next((source.project_id for source in prepare(actor, kind, values).inputs.values()), None)
        asked = submit(actor, chosen_project(actor, project or of_inputs), kind, values)
    [done] = wait_with_bar([asked], kind)
    click.echo(json.dumps({"id": done.id, "url": settings.base_url() + page_of(done), "result": done.result}))


@click.command()
def kinds() -> None:
    """List the kinds of run and their parameters."""
    from topolens.workers import kind

    for each in kind.kinds().values():
        if each.execute:
            click.secho(f"{each.name}: {each.title}", bold=True)
            for name, field in each.parameters.model_fields.items():
                default = (
                    "required"
                    if field.is_required()
                    else f"default {field.get_default(call_default_factory=True)!r}"
                )
                click.echo(f"  {name} ({default}) {field.description or ''}".rstrip())


COMMANDS = [run, kinds]
