"""A project's data: its corpora, each with its embeddings."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Input, Output, State, dcc, html

from topolens.analysis.corpus.corpus import EVERY_WORD, FOCUS
from topolens.analysis.corpus.preview import Preview, describe
from topolens.dashboard.callbacks import callback
from topolens.dashboard.corpus import upload
from topolens.dashboard.corpus.contents import contents, counts, notices
from topolens.dashboard.corpus.embedding_form import POOLINGS, embedding_form
from topolens.dashboard.routing import page
from topolens.dashboard.runs.chain import record_url
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.tuning.card import tuning_card
from topolens.dashboard.widgets import card, empty_state, heading, moment
from topolens.i18n import N_, _, ngettext
from topolens.models.corpus.stored import CORPUS_KINDS, load_corpus
from topolens.models.mapper.stored import EMBEDDING_KINDS, root_corpus
from topolens.models.runs import files, runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.models.tuning.checkpoints import name_for_people
from topolens.workers import kind
from topolens.workers.corpus.layers import layers_text

__all__ = ["upload"]

LISTED_CORPORA = 30


def _link(text: str, href: str, **style: Any) -> dbc.Button:
    return dbc.Button(text, href=href, external_link=True, **style)


def _title(corpus: Run) -> str:
    name = str(root_corpus(corpus).parameters["name"])
    return name if corpus.kind == "corpus" else f"{name} · {kind.describe(corpus)}"


def _corpus_url(corpus: Run) -> str:
    return f"/projects/{corpus.project_id}/corpora/{corpus.id}"


def _counts(corpus: Run) -> str:
    facts = corpus.result
    return counts(facts["sentences"], facts["tokens"], facts["attributes"].get(FOCUS, 0))


def _embedding_facts(run: Run) -> str:
    asked, done = run.parameters, run.status == "done"
    parts = [_("{count:,} vectors").format(count=run.result["tokens"])] if done else []
    if run.kind == "vectors":
        return " · ".join([*parts, _("ready-made, with no model")])
    if layers := run.result["layers"] if done else asked["layers"]:
        parts.append(ngettext("layer {list}", "layers {list}", len(layers)).format(list=layers_text(layers)))
    if where := asked["where"]:
        parts.append(_("every word") if where == EVERY_WORD else _("where {rule}").format(rule=where[:80]))
    if asked["pooling"] != "mean":
        parts.append(_(POOLINGS[asked["pooling"]]))
    return " · ".join(parts)


def _embedding(actor: Actor, run: Run) -> html.Div:
    done = run.status == "done"
    model = run.parameters.get("model")
    name = html.Strong(name_for_people(actor, model) if model else run.parameters["name"])
    about = html.Div([name, html.Div(_embedding_facts(run), className="muted")])
    head = html.Div(
        [about, done and _link(_("Open graphs"), kind.page_of(run), size="sm")], className="corpus-head"
    )
    # A signal in place of a reload keeps what the user is typing into the form.
    below = notices(run.result["notices"]) if done else [run_progress(actor, run, signal="corpus-changed")]
    return html.Div([head, *below], className="corpus-embedding")


def _embeddings(actor: Actor, corpus: Run) -> list[html.Div]:
    return [
        _embedding(actor, run)
        for run in runs.search(actor, corpus.project_id, EMBEDDING_KINDS, made_from=corpus.id)
    ]


def _corpus_card(actor: Actor, corpus: Run) -> html.Section:
    title = html.H2(html.A(_title(corpus), href=_corpus_url(corpus)))
    if corpus.status != "done":
        return card("", title, run_progress(actor, corpus, signal="corpus-changed"))
    embeddings = _embeddings(actor, corpus)
    about = html.Div(
        f"{_counts(corpus)} · {corpus.author.name}, {moment(corpus.created_at)}", className="muted"
    )
    embed = projects.may(actor, corpus.project_id, "editor") and _link(
        _("New embedding"), _corpus_url(corpus), size="sm", color="light" if embeddings else "primary"
    )
    return card("", html.Div([html.Div([title, about]), embed], className="corpus-head"), *embeddings)


def _listing(actor: Actor, shown: dict[str, Any]) -> list[Any]:
    if "corpus" in shown:
        embeddings = _embeddings(actor, runs.get(actor, shown["corpus"]))
        return [card(_("Embeddings"), *embeddings)] if embeddings else []
    found = runs.search(actor, shown["project"], CORPUS_KINDS, limit=LISTED_CORPORA + 1, offset=shown["skip"])
    older = f"/projects/{shown['project']}?skip={shown['skip'] + LISTED_CORPORA}"
    more = [_link(_("Older corpora"), older, color="light", size="sm")] if len(found) > LISTED_CORPORA else []
    return [_corpus_card(actor, corpus) for corpus in found[:LISTED_CORPORA]] + more


def _live(listing: list[Any], shown: dict[str, Any]) -> list[Any]:
    return [
        html.Div(listing, id="corpus-listing"),
        dcc.Store(id="corpus-changed"),
        dcc.Store(id="corpus-shown", data=shown),
    ]


@callback(
    Output("corpus-listing", "children"),
    Input("corpus-changed", "data"),
    State("corpus-shown", "data"),
    prevent_initial_call=True,
)
def refresh(actor: Actor, signal: Any, shown: dict[str, Any]) -> list[Any]:
    return _listing(actor, shown)


@page("/projects/{project_id}", N_("Data"), tab=0)
def data_page(actor: Actor, query: dict[str, str], project: Project) -> list[Any]:
    skip = query.get("skip", "")
    shown = {"project": project.id, "skip": int(skip) if skip.isdecimal() and len(skip) < 9 else 0}
    add = projects.may(actor, project.id, "editor") and _link(_("Add data"), f"/projects/{project.id}/upload")
    if listing := _listing(actor, shown):
        return [heading(_("Data"), project.description, add), *_live(listing, shown)]
    advice = (
        _("Bring a corpus, a few pasted sentences or ready-made vectors to see their shape.")
        if add
        else _("An editor of this project can add a corpus.")
    )
    return [heading(_("Data"), project.description), card("", empty_state(_("No data yet"), advice, add))]


@files.remembered(32)
def _described(corpus: Run) -> Preview:
    return describe(load_corpus(corpus), Preview())


@page("/projects/{project_id}/corpora/{run_id}", N_("Corpus"))
def corpus_page(actor: Actor, query: dict[str, str], project: Project, run_id: str) -> list[Any]:
    corpus = runs.get(actor, run_id, *CORPUS_KINDS)
    if corpus.status != "done":
        return [heading(_title(corpus)), card("", run_progress(actor, corpus))]
    shown, preview = {"corpus": corpus.id}, _described(corpus)
    actions = [
        _link(_("Download as CSV"), f"/api/v1/corpora/{corpus.id}/tokens.csv", color="light", size="sm"),
        _link(_("Where it came from"), record_url(corpus), color="light", size="sm"),
    ]
    return [
        heading(_title(corpus), _counts(corpus), *actions),
        projects.may(actor, corpus.project_id, "editor") and embedding_form(actor, corpus),
        *_live(_listing(actor, shown), shown),
        tuning_card(actor, corpus),
        card(_("Contents"), *notices(preview.notices), contents(preview)),
    ]
