"""Bring a corpus or ready-made vectors into a project."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from topolens import settings
from topolens.cli.owner import as_owner, chosen_project, project_option

if TYPE_CHECKING:
    from topolens.analysis.corpus.options import ReadOptions
    from topolens.analysis.corpus.preview import Preview
    from topolens.models.runs.tables import Run

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _columns(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str] | None:
    if wrong := [text for text in given if "=" not in text]:
        raise click.BadParameter(f"write “{wrong[0]}” as HEADER=ROLE, such as Utterance=sentence.")
    return {text.rpartition("=")[0]: text.rpartition("=")[2] for text in given} or None


_READ_OPTIONS = [
    click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_columns,
        metavar="HEADER=ROLE",
        help="Its role: word, sentence, tokens, focus, sentence_id, position, attribute or ignore.",
    ),
    click.option("--tag", is_flag=True, help="Add model-labelled parts of speech and lemmas (English)."),
    click.option("--keep-unclear", is_flag=True, help="Keep rows whose focus is unclear, without a focus."),
    click.option("--brackets/--no-brackets", default=None, help="Whether [brackets] mark the focus."),
    click.option("--header/--no-header", default=True, help="Whether a table starts with column names."),
    click.option("--format", metavar="NAME", help="conllu, conll, csv, xlsx, parquet, jsonl, text or lines."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Such as cp1250, if the detected one is wrong."),
]


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets the fields of `ReadOptions` as keywords."""
    for option in reversed(_READ_OPTIONS):
        command = option(command)
    return command


def checked(options: dict[str, Any]) -> "ReadOptions":
    from topolens.analysis.corpus.options import ReadOptions

    return ReadOptions.of(**options)


def _show_preview(preview: "Preview", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(asdict(preview)))
    else:
        for column in preview.columns:
            click.echo(f"{column.name!r}: {column.role}, such as {column.examples}")
        for sentence in preview.first_sentences:
            click.echo(repr(sentence.before + (sentence.focus and f"[{sentence.focus}]") + sentence.after))
        for notice in preview.notices:
            click.echo(notice, err=True)
    if preview.error:
        raise click.ClickException(preview.error)
    if not as_json:
        click.echo(
            f"{preview.sentences:,} sentences, {preview.words:,} words, {preview.focus_words:,} in focus"
        )


def _show_run(run: "Run", summary: str, as_json: bool) -> None:
    from topolens.workers.kind import page_of

    url = settings.base_url() + page_of(run)
    click.echo(
        json.dumps({"id": run.id, "url": url, "result": run.result}) if as_json else f"{summary}\n{url}"
    )


@click.command("import-corpus")
@click.argument("file", type=EXISTING_FILE)
@click.option("--preview", is_flag=True, help="Show what is understood of the file, and store nothing.")
@read_options
@json_option
@project_option
def import_file(file: Path, preview: bool, as_json: bool, project: str | None, **options: Any) -> None:
    """Import a corpus: CoNLL, CSV, TSV, xlsx, Parquet, JSONL or plain text."""
    from topolens.analysis.corpus.preview import preview_corpus
    from topolens.analysis.corpus.source import read_bytes
    from topolens.workers.corpus.importing import import_corpus

    if preview:
        return _show_preview(preview_corpus(file, **options), as_json)
    with as_owner() as actor:
        run = import_corpus(
            actor, chosen_project(actor, project), file.name, read_bytes(file), checked(options)
        )
    for notice in run.result["notices"]:
        click.echo(notice, err=True)
    _show_run(
        run, "Corpus {id}: {sentences:,} sentences, {tokens:,} words".format(id=run.id, **run.result), as_json
    )


@click.command("import-vectors")
@click.argument("file", type=EXISTING_FILE)
@click.option("--metadata", type=EXISTING_FILE, help="A table with a row for each vector.")
@click.option("--array", metavar="NAME", help="Which matrix to read, if the file has several.")
@read_options
@json_option
@project_option
def import_vector_file(
    file: Path, metadata: Path | None, array: str | None, as_json: bool, project: str | None, **options: Any
) -> None:
    """Import ready-made vectors and build their mapper graph."""
    from topolens.analysis.corpus.source import read_bytes
    from topolens.cli.runs import wait_with_bar
    from topolens.models.runs import runs
    from topolens.workers.corpus.importing import import_vectors

    vectors, table = (
        (file.name, read_bytes(file)),
        (metadata.name, read_bytes(metadata)) if metadata else None,
    )
    with as_owner() as actor:
        run = import_vectors(actor, chosen_project(actor, project), vectors, table, array, checked(options))
        graphs = runs.search(actor, run.project_id, ["graph"], ["queued", "running"], made_from=run.id)
    for notice in runs.source(run, "corpus").result["notices"]:
        click.echo(notice, err=True)
    wait_with_bar(graphs, "Graph")
    _show_run(
        run, "Vectors {id}: {tokens:,} of {width:,} dimensions".format(id=run.id, **run.result), as_json
    )


COMMANDS = [import_file, import_vector_file]
