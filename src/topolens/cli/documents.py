"""Bring a file of documents into a project, for influence tracing."""

import json
from pathlib import Path

import click

from topolens.cli.importing import EXISTING_FILE
from topolens.cli.owner import as_owner, chosen_project, project_option


@click.command("import-documents")
@click.argument("file", type=EXISTING_FILE)
@click.option("--estimate", is_flag=True, help="Say what indexing would cost, and store nothing.")
@project_option
def import_documents(file: Path, estimate: bool, project: str | None) -> None:
    """Index JSON lines with a "text" field, gzipped or not, and print the collection as JSON."""
    from topolens.cli.runs import wait_with_bar
    from topolens.workers.influence.uploading import estimate_file, upload_collection

    with as_owner() as actor, file.open("rb") as stream:
        cost = estimate_file(file.name, stream)
        if cost.refusal:
            raise click.ClickException(cost.refusal)
        click.echo(cost.text, err=not estimate)
        if estimate:
            return
        asked = upload_collection(actor, chosen_project(actor, project), file.name, stream)
    [done] = wait_with_bar([asked], "Indexing")
    click.echo(json.dumps({"id": done.id, "result": done.result}))


COMMANDS = [import_documents]
