"""On the mapper page of a fine-tuned model: the epoch slider, and the held-out tokens."""

from typing import Any

import dash_bootstrap_components as dbc
import pandas as pd
from dash import Input, Output, State, dcc, html

from topolens.analysis.corpus.corpus import attribute_name
from topolens.analysis.tuning.names import is_tuned, parse, tuned_name
from topolens.dashboard.callbacks import callback, in_browser
from topolens.dashboard.mapper.scene import NotReadyError, scene_of
from topolens.dashboard.mapper.selection import selected
from topolens.dashboard.mapper.view import View
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import term
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.models.tuning import checkpoints
from topolens.models.tuning.attached import landings
from topolens.workers.kind import page_of, validated
from topolens.workers.submit import existing, submit
from topolens.workers.tuning import exploring

LISTED = 12


def _tuning(actor: Actor, embedding: Run) -> Run:
    return checkpoints.tuning_of(actor, embedding.parameters.get("model", ""))


def _epoch_text(tuning: Run, epoch: int) -> str:
    text = _("{epoch} of {last}") if epoch else _("0, before training")
    scores = [each["accuracy"] for each in tuning.result["validation"] if each["epoch"] == epoch]
    right = [_("{share:.1%} right").format(share=share) for share in scores]
    return " · ".join([text.format(epoch=epoch, last=tuning.parameters["epochs"]), *right])


def tuning_controls(actor: Actor, embedding: Run) -> html.Section | None:
    if not is_tuned(model := embedding.parameters.get("model", "")):
        return None
    tuning = _tuning(actor, embedding)
    last, epoch = tuning.parameters["epochs"], checkpoints.checked_epoch(tuning, parse(model)[1])
    slider = dbc.Input(
        value=epoch, id="tuning-epoch", type="range", min=0, max=last, step=1, className="form-range"
    )
    meaning = _("The same tokens, embedded by the model as it was after each pass over the training data.")
    texts = [_epoch_text(tuning, each) for each in range(last + 1)]
    state = html.A(texts[epoch], id="tuning-epoch-text", href=page_of(tuning))
    about = _("Tokens that the model never trained on, placed at the nearest token within eps.")
    switch = dbc.Switch(id="tuning-attach", label=term(_("Held-out tokens"), about), value=False)
    return html.Section(
        [
            html.Div([html.Label([term(_("Epoch"), meaning), slider], className="mapper-slider"), state]),
            html.Div(switch, hidden=not exploring.held_out_corpus(tuning)),
            html.Div(id="tuning-attached"),
            dcc.Store(id="tuning-shown", data={"embedding": embedding.id, "texts": texts}),
            *(dcc.Store(id=f"tuning-{name}") for name in ("wanted", "badges", "attach-done")),
        ],
        className="tuning-controls",
    )


@callback(
    Output("tuning-wanted", "data"),
    Input("tuning-epoch", "value"),
    State("tuning-shown", "data"),
    prevent_initial_call=True,
)
def choose_epoch(actor: Actor, epoch: Any, shown: dict[str, Any]) -> dict[str, Any]:
    embedding = runs.get(actor, shown["embedding"], "embedding")
    values = embedding.parameters | {"model": tuned_name(_tuning(actor, embedding).id, epoch)}
    ask = submit if projects.may(actor, embedding.project_id, "editor") else existing
    if (wanted := ask(actor, embedding.project_id, "embedding", values)) is None:
        raise InputError(_("Epoch {epoch} has not been embedded yet. An editor can.").format(epoch=epoch))
    return {"embedding": wanted.id}


@callback(
    Output("tuning-attached", "children"),
    Output("tuning-badges", "data"),
    Input("tuning-attach", "value"),
    Input("mapper-view", "data"),
    Input("tuning-attach-done", "data"),
    prevent_initial_call=True,
)
def show_attached(actor: Actor, on: bool, asked: dict[str, str] | None, done: Any) -> tuple[Any, Any]:
    if not (on and asked):
        return None, None
    view = validated(View, asked)
    try:
        scene = scene_of(actor, view)
    except NotReadyError:
        return None, None
    if not scene.run:
        return html.P(_("Keep this graph first."), className="muted"), None
    tuning = _tuning(actor, scene.embedding)
    run = exploring.attachment(actor, tuning, scene.run, start=False)
    if run is None and projects.may(actor, tuning.project_id, "editor"):
        run = exploring.attachment(actor, tuning, scene.run, start=True)
    if run is None:
        return html.P(
            _("They have not been placed on this graph yet. An editor can."), className="muted"
        ), None
    if run.status != "done":
        return run_progress(actor, run, "tuning-attach-done"), None
    found = landings(run, attribute_name(tuning.parameters["label"]))
    by_node = found.groupby("node")["astray"].agg(["size", "sum"]).reset_index()
    badges = {"graph": scene.run.id, "nodes": by_node.to_numpy().tolist()}
    if element := selected(actor, scene, view.select):
        return _listing(run, found[found["node"].isin(element.nodes)]), badges
    text = _("{attached:,} of {tokens:,} land in a node, {astray:,} of them among another label (red).")
    return html.P(text.format(astray=found[found["astray"]]["token"].nunique(), **run.result)), badges


def _listing(attachment: Run, found: pd.DataFrame) -> Any:
    found = found.sort_values("astray", ascending=False, kind="stable").drop_duplicates("token")
    if not len(found):
        return html.P(_("None lands in the selection."), className="muted")
    corpus, lines = load_corpus(runs.source(attachment, "corpus")), []
    for row in found.head(LISTED).itertuples():
        before, word, after = corpus.context(row.token)
        label = _("{label}, among {other}") if row.astray else "{label}"
        tag = html.Span(
            label.format(label=row.label, other=row.commonest), className=f"tag {'bad' * row.astray}"
        )
        lines.append(html.Li([before[-60:], html.Mark(word), after[:60], " ", tag]))
    if more := len(found) - len(lines):
        lines.append(html.Li(_("and {count:,} more").format(count=more), className="muted"))
    return html.Ul(lines, className="concordance", tabIndex=0)


in_browser(
    "tuning.epochText",
    Output("tuning-epoch-text", "children"),
    Input("tuning-epoch", "value"),
    State("tuning-shown", "data"),
)
in_browser("tuning.showEpoch", Input("tuning-wanted", "data"), prevent_initial_call=True)
in_browser("tuning.badges", Input("tuning-badges", "data"), prevent_initial_call=True)
