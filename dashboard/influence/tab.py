"""The tab that finds similar documents, with the choice of the collection to search."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, dcc, html

from topolens.analysis.influence.training_data import SOURCES, source_for
from topolens.dashboard.agents.display import fold
from topolens.dashboard.callbacks import callback, clicked, go_to
from topolens.dashboard.corpus.upload import file_zone
from topolens.dashboard.prompts.place import Place
from topolens.dashboard.widgets import card
from topolens.i18n import _
from topolens.models.corpus import staging
from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.influence.estimating import estimate_for
from topolens.workers.influence.kinds import SAMPLE_DOCUMENTS
from topolens.workers.influence.uploading import estimate_file, upload_collection
from topolens.workers.kind import page_of
from topolens.workers.submit import existing, submit


def documents_tab(place: Place) -> list[Any]:
    run = place.run("influence")
    if run is None:
        lead = _("Find the texts that are closest in meaning to the prompt. Choose where to look.")
        return [
            card(_("Which documents?"), html.P(lead), _chooser(place)) if place.edits else place.not_yet()
        ]
    collection = runs.inputs(place.actor.session, run)["collection"]
    searched = _("Collection: {name}").format(name=_name(place.actor, collection))
    stopped = run.status not in (*ACTIVE, "done")
    other = fold(_("Search another collection"), _chooser(place), opened=stopped) if place.edits else None
    # While it is being indexed, Cancel must stop that, and not just the search that waits for it.
    shown = collection if collection.status in ACTIVE else run
    return [card("", html.Div(searched, className="tab-controls muted"), place.panel(shown), other)]


def _name(actor: Actor, collection: Run) -> str:
    if source := collection.parameters["training_data"]:
        return _("{title}, by {credit}").format(title=SOURCES[source].title, credit=SOURCES[source].credit)
    (made_from,) = runs.inputs(actor.session, collection).values()
    return made_from.parameters.get("name", "")


def _chooser(place: Place) -> html.Div:
    actor, project_id = place.actor, place.project_id

    def choice(label: str, kind: str, value: str) -> dbc.Button:
        return dbc.Button(label, id={"documents-from": kind, "value": value}, color="light")

    if source := source_for(place.study.model):
        about = _(
            "The first {count:,} documents of one file, downloaded and then indexed. That is a tiny sample."
        )
        label = _("Fetch a sample of {title}").format(title=SOURCES[source].title)
        training = [
            choice(label, "training_data", source),
            html.P(about.format(count=SAMPLE_DOCUMENTS), className="muted small"),
        ]
    else:
        training = [html.P(_("No public training data is known for this model."), className="muted")]
    corpora = runs.search(actor, project_id, CORPUS_KINDS, ["done"], limit=20)
    stored = runs.search(actor, project_id, ["collection"], ["done"], limit=20)
    own = [choice(run.parameters.get("name", run.id), "corpus", run.id) for run in corpora]
    own += [choice(_name(actor, run), "collection", run.id) for run in stored if not run.parameters["corpus"]]
    formats = _("Or drop it here. JSON lines with a “text” field, as in Dolma, gzipped or not.")
    known = {"project": project_id, "prompt": place.study.prompt, "model": place.study.model}
    parts = [
        [html.H3(_("The model's training data")), *training],
        [
            html.H3(_("This project's data")),
            *(own or [html.P(_("Corpora that you add appear here."), className="muted")]),
        ],
        [
            html.H3(_("A file of documents")),
            file_zone(projects.require(actor, project_id), "documents", _("Choose a file"), formats),
        ],
    ]
    choices = html.Div([html.Div(part) for part in parts], className="collection-choices")
    return html.Div([choices, html.Div(id="documents-cost"), dcc.Store("documents-place", data=known)])


def _offer(actor: Actor, place: dict[str, str], source: dict[str, str]) -> Any:
    """Start a small collection, or one that is there already. For a large one, first say what it costs."""
    if "staged" in source:
        with staging.path_of(actor, source["staged"]).open("rb") as file:
            cost = estimate_file(source["name"], file)
    elif "collection" in source or _indexed(actor, place["project"], source):
        return _start(actor, place, source)
    else:
        cost = estimate_for(actor, source)
    if cost.refusal:
        return html.P(cost.refusal, className="prompt-notice", role="alert")
    if not cost.large:
        return _start(actor, place, source)
    button = dbc.Button(_("Index and search"), id="documents-go")
    if "corpus" in source:
        name = runs.get(actor, source["corpus"]).parameters.get("name", "")
    else:
        name = source.get("name") or SOURCES[source["training_data"]].title
    line = html.Span([html.Strong(name), " · ", cost.text], role="status")
    parts = [line, button, dcc.Store("documents-source", data=source)]
    return html.Div(parts, className="actions collection-cost")


def _indexed(actor: Actor, project_id: str, source: dict[str, str]) -> bool:
    run = existing(actor, project_id, "collection", source)
    return run is not None and run.status in (*ACTIVE, "done")


def _start(actor: Actor, place: dict[str, str], source: dict[str, str]) -> None:
    if "staged" in source:
        with staging.path_of(actor, source["staged"]).open("rb") as file:
            collection = upload_collection(actor, place["project"], source["name"], file).id
        staging.discard(actor, source["staged"])
    else:
        collection = source.get("collection") or submit(actor, place["project"], "collection", source).id
    asked = {"collection": collection, "prompt": place["prompt"], "model": place["model"]}
    go_to(page_of(submit(actor, place["project"], "influence", asked)))


@callback(
    Output("documents-cost", "children"),
    Input({"documents-from": ALL, "value": ALL}, "n_clicks"),
    Input("upload-documents", "data"),
    State("documents-place", "data"),
    prevent_initial_call=True,
)
def choose(actor: Actor, clicks: list[int | None], staged: dict[str, str], place: dict[str, str]) -> Any:
    if (control := clicked()) == "upload-documents":
        return _offer(actor, place, {"staged": staged["id"], "name": staged["name"]})
    return _offer(actor, place, {control["documents-from"]: control["value"]})


@callback(
    Input("documents-go", "n_clicks"),
    State("documents-place", "data"),
    State("documents-source", "data"),
    prevent_initial_call=True,
)
def confirm(actor: Actor, clicks: int, place: dict[str, str], source: dict[str, str]) -> None:
    clicked()
    _start(actor, place, source)
