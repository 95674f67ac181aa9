"""From a corpus file to mapper graphs."""

import json
from pathlib import Path

import click

from topolens import settings
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.cli.owner import as_owner, chosen_project, project_option
from topolens.cli.runs import wait_with_bar


def _layers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return [int(part) for part in text.split(",") if part.strip()] if text else None
    except ValueError:
        raise click.BadParameter(f"“{text}” is not a list of numbers such as 1,4,12.") from None


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", default=DEFAULT_ENCODER, show_default=True, help="A hub name or a folder.")
@click.option("--layers", callback=_layers, metavar="1,4,12", help="[default: 1 to the last]")
@click.option(
    "--where", metavar="ATTR", help="Keep the tokens that have this attribute; ATTR=A,B for these values."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@project_option
def analyze(
    file: Path, model: str, layers: list[int] | None, where: str | None, as_json: bool, project: str | None
) -> None:
    """Embed a corpus and build a mapper graph of each layer."""
    from topolens.workers.corpus.importing import import_corpus
    from topolens.workers.kind import page_of
    from topolens.workers.submit import submit

    with as_owner() as actor:
        project_id = chosen_project(actor, project)
        corpus = import_corpus(actor, project_id, file.name, file.read_bytes())
        asked = {"corpus": corpus.id, "model": model, "layers": layers, "where": where}
        [embedding] = wait_with_bar([submit(actor, project_id, "embedding", asked)], "Embedding")
        actor.session.expunge_all()  # it still holds the embedding as queued
        wanted = [{"embedding": embedding.id, "layer": layer} for layer in embedding.result["layers"]]
        built = wait_with_bar([submit(actor, project_id, "graph", values) for values in wanted], "Graphs")
    for notice in (*corpus.result["notices"], *embedding.result["notices"]):
        click.echo(notice, err=True)
    figures = ("eps", "nodes", "edges", "components", "coverage")
    graphs = [
        {"id": run.id, "layer": run.parameters["layer"]}
        | {name: run.result[name] for name in figures}
        | {"url": settings.base_url() + page_of(run)}
        for run in built
    ]
    if as_json:
        click.echo(json.dumps({"tokens": embedding.result["tokens"], "graphs": graphs}))
        return
    click.echo(f"{embedding.result['tokens']:,} tokens, {len(graphs)} graph{'s' * (len(graphs) != 1)}")
    click.echo("layer      eps  nodes  edges  components  coverage")
    for graph in graphs:
        click.echo(
            "{layer:5} {eps:8.4g} {nodes:6} {edges:6} {components:11} {coverage:9.0%}  {url}".format(**graph)
        )
    click.echo("The links open while `topolens serve` is running.")


COMMANDS = [analyze]
