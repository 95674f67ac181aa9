"""Fine-tune a model on a corpus file."""

from pathlib import Path
from typing import Any

import click

from topolens import settings
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.cli.owner import as_owner, chosen_project, project_option
from topolens.cli.runs import wait_with_bar

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=FILE)
@click.option("--label", required=True, metavar="ATTR", help="The attribute to learn.")
@click.option("--model", default=DEFAULT_ENCODER, show_default=True, help="A hub name or a folder.")
@click.option("--validation", type=FILE, help="A corpus to measure accuracy on.")
@click.option("--held-out", type=float, help="Otherwise, the share of sentences for that.  [default: 0.1]")
@click.option("--epochs", type=int, help="[default: 3]")
@click.option("--learning-rate", type=float, help="[default: 0.0001]")
@click.option("--batch-size", type=int, help="[default: 16]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--out", type=click.Path(path_type=Path), help="Also write a Hugging Face folder here.")
@project_option
def finetune(
    file: Path, validation: Path | None, out: Path | None, project: str | None, **given: Any
) -> None:
    """Train a model to label tokens. If it is interrupted, the same command resumes it."""
    from topolens.analysis.corpus.source import read_bytes
    from topolens.analysis.tuning.folders import empty_folder
    from topolens.analysis.tuning.names import tuned_name
    from topolens.models.tuning import checkpoints
    from topolens.workers.corpus.importing import import_corpus
    from topolens.workers.kind import page_of
    from topolens.workers.submit import submit
    from topolens.workers.tuning.kinds import estimate_for

    folder = out and empty_folder(out)
    values = {name: value for name, value in given.items() if value is not None}
    with as_owner() as actor:
        project_id = chosen_project(actor, project)
        for name, path in (("corpus", file), ("validation", validation)):
            if path:
                values[name] = import_corpus(actor, project_id, path.name, read_bytes(path)).id
        cost = estimate_for(actor, values)
        asked = submit(actor, project_id, checkpoints.KIND, values)
    if asked.status != "done":
        click.echo(cost.text, err=True)
    [run] = wait_with_bar([asked], "Fine-tuning")
    for notice in run.result["notices"]:
        click.echo(notice, err=True)
    for point in run.result["validation"]:
        click.echo("epoch {epoch}: {accuracy:.1%} of the held-out tokens are right".format(**point))
    if folder:
        checkpoints.write_folder(run, run.parameters["epochs"], folder)
    click.echo(f"The model is {tuned_name(run.id, run.parameters['epochs'])}")
    click.echo(settings.base_url() + page_of(run))


COMMANDS = [finetune]
