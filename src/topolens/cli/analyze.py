"""From a corpus file to mapper graphs."""

import json
from pathlib import Path
from typing import Any, get_args

import click

from topolens import settings
from topolens.analysis.embeddings.pooling import Pooling
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.cli.importing import EXISTING_FILE, checked, json_option, read_options
from topolens.cli.owner import as_owner, chosen_project, project_option
from topolens.cli.runs import wait_with_bar

LONG_SECONDS, LARGE_BYTES = 45, 1e9  # from here on, a run is announced with its estimate


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--model", default=DEFAULT_ENCODER, show_default=True, help="A hub name or a folder.")
@click.option("--layers", metavar="1,4,9-12", help="[default: 1 to the last]")
@click.option(
    "--where", metavar="ATTR", help="Keep the tokens that have this attribute; ATTR=A,B for these values."
)
@click.option(
    "--pooling", type=click.Choice(get_args(Pooling)), default="mean", help="From pieces to a word."
)
@read_options
@json_option
@project_option
def analyze(
    file: Path,
    model: str,
    layers: str | None,
    where: str | None,
    pooling: str,
    as_json: bool,
    project: str | None,
    **options: Any,
) -> None:
    """Embed a corpus and build a mapper graph of each layer."""
    from topolens.analysis.corpus.source import read_bytes
    from topolens.workers.corpus.estimating import estimate_for
    from topolens.workers.corpus.importing import import_corpus
    from topolens.workers.corpus.layers import parse_layers
    from topolens.workers.kind import page_of
    from topolens.workers.submit import submit

    asked = {"model": model, "layers": parse_layers(layers), "where": where, "pooling": pooling}
    with as_owner() as actor:
        project_id = chosen_project(actor, project)
        corpus = import_corpus(actor, project_id, file.name, read_bytes(file), checked(options))
        for notice in corpus.result["notices"]:
            click.echo(notice, err=True)
        asked["corpus"] = corpus.id
        cost = estimate_for(actor, asked)
        if (cost.seconds or 0) > LONG_SECONDS or (cost.bytes or 0) > LARGE_BYTES:
            click.echo(cost, err=True)
        [embedding] = wait_with_bar([submit(actor, project_id, "embedding", asked)], "Embedding")
        actor.session.expunge_all()  # it still holds the embedding as queued
        wanted = [{"embedding": embedding.id, "layer": layer} for layer in embedding.result["layers"]]
        built = wait_with_bar([submit(actor, project_id, "graph", values) for values in wanted], "Graphs")
    for notice in embedding.result["notices"]:
        click.echo(notice, err=True)
    figures = ("eps", "nodes", "edges", "components", "coverage")
    graphs: list[dict[str, Any]] = [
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
